"""A profile: a table of where the time went, and a timeline."""

from __future__ import annotations

from collections import defaultdict
from html import escape
from typing import TYPE_CHECKING

from ..._base import markup, render
from ..._base.plots import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, caption, draw
from ..._base.words import byte_size, counted
from ..._memory.events import Event
from ..profile import Profile, TimelineRow, in_order, title_of
from ..runs import busy_time
from . import units as words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTHING = "Nothing ran on a device, so there is no timeline."
_COLOURS = {"staging": GREY, "upload": ORANGE, "launch": BLUE, "copy": PURPLE, "download": GREEN}
_MOST_ROWS, _MOST_QUEUES = 30, 9
_LETTERS_ACROSS = 110


@render.text.register
def _text(profile: Profile) -> str:
    if not profile.events:
        return _NOTHING
    warning = [words.SIMULATED] if _simulated(profile) else []
    return "\n".join([*warning, _heading(profile), words.text_table(_rows(profile))])


@render.html.register
def _html(profile: Profile) -> str:
    if not profile.events:
        return markup.block(markup.muted(_NOTHING))
    warning = words.warning_html(words.SIMULATED) if _simulated(profile) else ""
    heading = f"<div>{escape(_heading(profile))}</div>"
    return markup.block(warning + heading + words.html_table(_rows(profile)))


@caption.register
def _caption(profile: Profile) -> str:
    return f"A timeline of {counted(len(profile.events), 'event')}"


@draw.register(Profile)
def _draw(profile: Profile, figure: Figure) -> None:
    devices = list(dict.fromkeys(event.device for event in profile.events))
    spans: dict[TimelineRow, list[tuple[str, float, float]]] = defaultdict(list)
    for event, row, start, length in profile.spans():
        # A loop that makes a new queue each time would fill the page with rows.
        row = row._replace(queue=min(row.queue, _MOST_QUEUES))
        spans[row].append((title_of(event), start, length))
    rows = in_order(spans)
    whole = profile.wall_time
    unit, scale = ("s", 1.0) if whole >= 2 else ("ms", 1e3) if whole >= 2e-3 else ("µs", 1e6)

    figure.set_size_inches(9.4, 1.0 + 0.42 * len(rows))
    axes = figure.subplots()
    for y, row in enumerate(rows):
        colour = _COLOURS[row.track]
        bars = [(start * scale, length * scale) for _, start, length in spans[row]]
        # The edge sets a bar off from the next, or keeps it visible if it is shorter than a pixel.
        edges = ["white" if length > whole / 200 else colour for _, _, length in spans[row]]
        axes.broken_barh(bars, (y - 0.36, 0.72), facecolor=colour, edgecolor=edges, linewidth=0.7)
        nexts = [start for _, start, _ in spans[row][1:]] + [whole]
        for (name, start, length), following in zip(spans[row], nexts, strict=True):
            if (room := int(length / whole * _LETTERS_ACROSS)) >= min(len(name), 6) + 1:
                middle, label = (start + length / 2) * scale, words.shortened(name, room)
                axes.text(middle, y, label, ha="center", va="center", color="white")
            elif (following - start - length) / whole * _LETTERS_ACROSS > len(name) + 2:
                axes.text((start + length) * scale, y, f" {name}", va="center", color=INK)
    axes.set_yticks(range(len(rows)), [_title(row, len(devices) > 1) for row in rows])
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, whole * scale), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel(f"{unit} from the start of the block. The gaps are Python and the compiler.")
    remark = " (its times mean nothing)" if _simulated(profile) else ""
    axes.set_title(words.shortened(words.device_names(devices), 90) + remark)
    axes.grid(axis="x")


def _title(row: TimelineRow, with_device: bool) -> str:
    title = row.title.replace(":", " and later:") if row.queue == _MOST_QUEUES else row.title
    return f"{title}\n{words.shortened(row.device.name, 24)}" if with_device else title


def _simulated(profile: Profile) -> bool:
    return any(event.device.type == "simulator" for event in profile.events)


def _heading(profile: Profile) -> str:
    devices = words.device_names(event.device for event in profile.events)
    return f"{words.duration(profile.wall_time)} in all, on {devices}"


def _rows(profile: Profile) -> list[list[str]]:
    groups: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in profile.events:
        key = event.kind, title_of(event)
        if key not in groups and len(groups) >= _MOST_ROWS:
            key = "others", ""
        groups[key].append(event)

    def timed(seconds: float) -> list[str]:
        return [words.duration(seconds), words.share(seconds / profile.wall_time)]

    rows = [["what", "name", "count", "size", "time", "share"]]
    for (kind, name), events in groups.items():
        size = sum(event.bytes for event in events)
        size_text = byte_size(size) if size else ""
        rows.append([kind, name, f"{len(events)}", size_text, *timed(busy_time(events))])
    rest = max(profile.wall_time - busy_time(profile.events), 0.0)
    return [*rows, ["Python and compiling", "", "", "", *timed(rest)]]
