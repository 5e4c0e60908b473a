"""The result of `%cl_time`."""

from html import escape

from ..._base import markup, render
from ..._base.words import counted
from ..benchmark import Timing
from . import units as words

_COLOURS = {"kernel": markup.BLUE, "transfers": markup.AMBER, "Python": markup.MUTED}
_METHOD = (
    "Each time is a median, and ± is half the distance between the quartiles. The first run, "
    "which compiles, is left out. Kernel time comes from the device's own events. Transfers move "
    "arrays to and from the device: clnb.array() keeps one there. Python is all the rest."
)
_ONE_CALL = " Only the launches are repeated, so the time between them is measured once."
_CEILINGS = (
    " The ceilings were measured on this device, with kernels that only move bytes or only "
    "multiply and add."
)


@render.text.register
def _text(timing: Timing) -> str:
    if timing.simulated:
        return f"{timing.name}: {words.SIMULATED}"
    rows = [[part, time] for part, time, _ in _parts(timing)]
    rows += [[title, f"{rate} ({part})" if part else rate] for title, rate, part in _rates(timing)]
    lines = markup.text_table(rows).splitlines()
    lines += _calls(timing)
    return "\n".join([f"{timing.name}{_setting(timing)}", *(f"  {line}" for line in lines)])


@render.html.register
def _html(timing: Timing) -> str:
    if timing.simulated:
        return markup.block(words.warning_html(_text(timing)))
    longest = max(seconds for _, _, seconds in _parts(timing)) or 1.0
    rows = [
        [part, time, _bar(seconds / longest, _COLOURS[part]) if part in _COLOURS else ""]
        for part, time, seconds in _parts(timing)
    ]
    rows += map(list, _rates(timing))
    name = markup.code(words.shortened(timing.name, 120))
    notes, method = _calls(timing), _METHOD
    if timing.calls == 1:
        method += _ONE_CALL
    if timing.ceilings:
        method += _CEILINGS
        if timing.bytes:
            notes.append(words.CACHES)
    return markup.block(
        f"<div>{name}{markup.muted(_setting(timing))}</div>"
        + markup.table([], rows)
        + "".join(f"<div>{markup.muted(note)}</div>" for note in notes)
        + markup.details(markup.muted("How this was measured"), escape(method))
    )


def _calls(timing: Timing) -> list[str]:
    if timing.calls == 1:
        return []
    return [f"Arrays and variables are as {counted(timing.calls, 'run')} leave them."]


def _setting(timing: Timing) -> str:
    where = f" on {words.device_names(timing.devices)}" if timing.devices else ""
    kernels = ", with no kernel" if timing.kernel_time is None else ""
    return f"{where}{kernels}: median of {counted(timing.repeats, 'run')}"


def _parts(timing: Timing) -> list[tuple[str, str, float]]:
    def part(title: str, seconds: float, spread: bool = False) -> tuple[str, str, float]:
        text = words.duration(seconds)
        if spread:
            text += f" ± {words.duration(timing.spread)}"
        return title, text, seconds

    total = part("total", timing.wall_time, spread=timing.kernel_time is None)
    if not timing.devices:
        return [total]
    kernel = [] if timing.kernel_time is None else [part("kernel", timing.kernel_time, spread=True)]
    transfers, python = part("transfers", timing.transfer_time), part("Python", timing.python_time)
    return [*kernel, transfers, python, total]


def _rates(timing: Timing) -> list[tuple[str, str, str]]:
    """Each rate that is known: its title, its figure, and its share of the ceiling."""
    rows = []
    for title, name, shown in [
        ("bandwidth", "bandwidth", words.bandwidth),
        ("arithmetic", "flop_rate", words.flop_rate),
    ]:
        if rate := getattr(timing, name):
            part = ""
            if timing.ceilings:
                ceiling = getattr(timing.ceilings, name)
                part = f"{words.share(rate / ceiling)} of the ceiling, {shown(ceiling)}"
            rows.append((title, shown(rate), part))
    return rows


def _bar(fraction: float, colour: str) -> str:
    bar = f'<div style="width: {fraction:.1%}; height: 1.2em; background: {colour}"></div>'
    return f'<div style="width: 16em; background: {markup.TINT}">{bar}</div>'
