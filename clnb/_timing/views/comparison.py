"""Several timings: a table, a ladder of bars and a roofline."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._base import markup, render
from ..._base.plots import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, caption, draw
from ..benchmark import Comparison, Timing
from . import units as words

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DEVICE_COLOURS = (BLUE, ORANGE, GREEN, PURPLE)


@render.text.register
def _text(comparison: Comparison) -> str:
    return "\n".join([words.text_table(_rows(comparison.timings)), _note(comparison.timings)])


@render.html.register
def _html(comparison: Comparison) -> str:
    table = words.html_table(_rows(comparison.timings))
    return markup.block(table + markup.muted(_note(comparison.timings)))


@caption.register
def _caption(comparison: Comparison) -> str:
    if _has_roofline(comparison.timings):
        return "A ladder of the results, and a roofline"
    return "A ladder of the results"


@draw.register(Comparison)
def _draw(comparison: Comparison, figure: Figure) -> None:
    timings = comparison.timings
    height = 1.1 + 0.32 * len(timings)
    if _has_roofline(timings):
        figure.set_size_inches(9.4, max(height, 3.6))
        ladder, roofline = figure.subplots(1, 2)
        _roofline(roofline, timings)
    else:
        figure.set_size_inches(7, height)
        ladder = figure.subplots()
    _ladder(ladder, timings, numbered=_has_roofline(timings))


def _rows(timings: Sequence[Timing]) -> list[list[str]]:
    def rate(timing: Timing, name: str) -> str:
        value, shown = getattr(timing, name), getattr(words, name)
        if not value or not timing.ceilings:
            return shown(value) if value else ""
        return f"{shown(value)} ({words.share(value / getattr(timing.ceilings, name))})"

    columns = {
        "name": words.told_apart([timing.name for timing in timings], 60),
        "time": [words.duration(timing.main_time) for timing in timings],
        "speed-up": [words.ratio(timings[0].main_time / timing.main_time) for timing in timings],
        "whole call": [words.duration(timing.wall_time) for timing in timings],
        "bandwidth": [rate(timing, "bandwidth") for timing in timings],
        "arithmetic": [rate(timing, "flop_rate") for timing in timings],
    }
    if len({timing.device for timing in timings if timing.device}) > 1:
        columns["device"] = [words.device_names(timing.devices) for timing in timings]
    filled = [[title, *cells] for title, cells in columns.items() if any(cells)]
    return [list(row) for row in zip(*filled, strict=True)]


def _note(timings: Sequence[Timing]) -> str:
    if all(timing.kernel_time is None for timing in timings):
        return "No kernel ran, so each time is that of the whole call."
    note = f"Kernel times on {words.device_names(timing.device for timing in timings)}"
    if any(timing.kernel_time is None for timing in timings):
        note += "; the whole call where there is no kernel"
    sentences = [f"{note}."]
    if any(timing.ceilings for timing in timings):
        sentences.append("Shares are of the measured ceilings.")
    if any(timing.ceilings and timing.bytes for timing in timings):
        sentences.append(words.CACHES)
    return " ".join(sentences)


def _has_roofline(timings: Sequence[Timing]) -> bool:
    return any(timing.bytes and timing.flops and timing.ceilings for timing in timings)


def _colours(timings: Sequence[Timing]) -> list[str]:
    devices = list(dict.fromkeys(t.device for t in timings if t.kernel_time is not None))
    return [
        GREY
        if timing.kernel_time is None
        else _DEVICE_COLOURS[devices.index(timing.device) % len(_DEVICE_COLOURS)]
        for timing in timings
    ]


def _ladder(axes: Axes, timings: Sequence[Timing], numbered: bool) -> None:
    """Longer is faster: in a rate that all the results have, or else as a speed-up."""
    first = timings[0]
    has_flops, has_bytes = all(t.flops for t in timings), all(t.bytes for t in timings)
    if has_flops and not (has_bytes and all(map(_bound_by_memory, timings))):
        unit, lengths = "GFLOP/s", [(t.flop_rate or 0) / 1e9 for t in timings]
    elif has_bytes:
        unit, lengths = "GB/s", [(t.bandwidth or 0) / 1e9 for t in timings]
    else:
        unit = f"speed-up over {words.shortened(first.name, 30)}"
        lengths = [first.main_time / timing.main_time for timing in timings]
    names = words.told_apart([timing.name for timing in timings], 24)
    places = range(len(timings))
    bars = axes.barh(places, lengths, height=0.7, color=_colours(timings))
    labels = [
        f"{words.figure(length)}  ({words.duration(timing.main_time)})"
        for length, timing in zip(lengths, timings, strict=True)
    ]
    axes.bar_label(bars, labels, padding=4, color=INK)
    axes.set_yticks(
        places, [f"{name}  {n + 1}" if numbered else name for n, name in enumerate(names)]
    )
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, max(lengths) * 1.5), xlabel=unit, title="Longer is faster")
    rows = max(len(timings), 5) if numbered else len(timings)  # a roofline makes the figure tall
    axes.set_ylim(rows - 0.4, -0.6)


def _bound_by_memory(timing: Timing) -> bool:
    if not (timing.ceilings and timing.flops and timing.bytes):
        return True
    return timing.flops / timing.bytes < timing.ceilings.flop_rate / timing.ceilings.bandwidth


def _roofline(axes: Axes, timings: Sequence[Timing]) -> None:
    colours = _colours(timings)
    points = [
        (number, timing.flops / timing.bytes, timing.flop_rate / 1e9, colour)
        for number, (timing, colour) in enumerate(zip(timings, colours, strict=True), start=1)
        if timing.flops and timing.bytes and timing.flop_rate
    ]
    roofs = {t.ceilings: colour for t, colour in zip(timings, colours, strict=True) if t.ceilings}
    across = [x for _, x, _, _ in points] + [roof.flop_rate / roof.bandwidth for roof in roofs]
    left, right = min(min(across) / 4, across[-1] / 30), max(across) * 8
    heights = [y for _, _, y, _ in points]
    for roof, colour in roofs.items():
        peak, slope = roof.flop_rate / 1e9, roof.bandwidth / 1e9
        xs, ys = [left, peak / slope, right], [left * slope, peak, peak]
        label = f"{words.bandwidth(roof.bandwidth)}, {words.flop_rate(roof.flop_rate)}"
        axes.plot(xs, ys, color=colour, linewidth=2, label=label)
        axes.fill_between(xs, ys, color=colour, alpha=0.07, linewidth=0)
        heights += ys
    bottom, top = min(heights) / 3, max(heights) * 5
    axes.set(xscale="log", yscale="log", xlim=(left, right), ylim=(bottom, top))
    axes.set(xlabel="operations per byte", ylabel="GFLOP/s", title="Roofline")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(lambda value, _: f"{value:,g}")
        axis.set_minor_formatter("")
    axes.grid(True)
    axes.legend(
        loc="upper left",
        frameon=False,
        fontsize="small",
        title="Measured ceilings",
        title_fontsize="small",
        alignment="left",
    )

    # Steps of one ladder share an intensity, so numbers that would collide go on along the row.
    placed: list[tuple[float, float]] = []
    for number, x, y, colour in points:
        along, up = math.log(x, right / left), math.log(y, top / bottom)
        shift = 0
        while any(abs(along + shift / 280 - a) < 0.04 and abs(up - b) < 0.045 for a, b in placed):
            shift += 6
        placed.append((along + shift / 280, up))
        axes.plot(x, y, "o", color=colour, markeredgecolor="white", markersize=7)
        axes.annotate(str(number), (x, y), (6 + shift, 0), textcoords="offset points", va="center")
