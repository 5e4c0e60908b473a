"""A sweep: its winner, a table, its failures and a heat map."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._base import markup, render
from ..._base.plots import INK, ORANGE, caption, draw
from ..._base.words import counted
from ..trials import Trial
from ..tune import Tuning
from . import units as words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 200
_MOST_LABELS = 32
_MIXED = "The trials ran on different devices, so the winner may only have had the faster one."


@render.text.register
def _text(tuning: Tuning) -> str:
    parts = [*_warnings(tuning), _winner(tuning) + _tally(tuning)]
    for rows in _timed_rows(tuning), _failed_rows(tuning):
        if len(rows) > 1:
            parts += ["", words.text_table(rows[: _MOST_ROWS + 1]), *_left_out(rows)]
    return "\n".join(parts)


@render.html.register
def _html(tuning: Tuning) -> str:
    colour = markup.GREEN if tuning.ranked() and not tuning.all_the_same else markup.RED
    heading = markup.coloured(_winner(tuning), colour, bold=True) + markup.muted(_tally(tuning))
    return markup.block(
        "".join(map(words.warning_html, _warnings(tuning)))
        + f"<div>{heading}</div>"
        + _folded(_timed_rows(tuning), 8, "slower")
        + _folded(_failed_rows(tuning), 3, "more that failed")
    )


@caption.register
def _caption(tuning: Tuning) -> str:
    return f"A heat map of {counted(tuning.size, 'configuration')}"


@draw.register(Tuning)
def _draw(tuning: Tuning, figure: Figure) -> None:
    from matplotlib import colormaps
    from matplotlib.colors import LogNorm
    from matplotlib.patches import Rectangle

    down, across = _split({name: v for name, v in tuning.space.items() if len(v) > 1})
    height, width = (math.prod(map(len, side.values())) for side in (down, across))
    ranked = tuning.ranked()
    least = _seconds(ranked[0])
    slowness = np.full((height, width), np.nan)
    for place, trial in tuning.by_place.items():
        if trial.status == "ok":
            slowness.flat[place] = _seconds(trial) / least

    roomy = width <= 10 and height <= _MOST_LABELS
    figure.set_size_inches(min(2.6 + 0.9 * width, 9.4), min(max(1.3 + 0.4 * height, 2.2), 12))
    axes = figure.subplots()
    # At least 1 to 2, so that noise between equal times does not fill the scale.
    scale = LogNorm(1, max(np.nanmax(slowness), 2))
    colours = colormaps["viridis_r"].with_extremes(bad="#e4e4e4")
    bar = figure.colorbar(axes.imshow(slowness, colours, scale, aspect="auto"), aspect=12)
    ticks = np.geomspace(1, scale.vmax or 2, 4)
    bar.set_ticks(list(ticks), labels=[words.ratio(tick) for tick in ticks])
    bar.minorticks_off()
    bar.set_label("time over the best")
    for place, trial in tuning.by_place.items():
        y, x = divmod(place, width)
        if roomy:
            label = words.duration(_seconds(trial)) if trial.status == "ok" else trial.status
            ink = "white" if trial.status == "ok" and scale(slowness[y, x]) > 0.45 else INK
            axes.text(x, y, label, ha="center", va="center", color=ink, fontsize="small")
        if trial is ranked[0]:
            axes.add_patch(
                Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, ec=ORANGE, lw=2.5, clip_on=False)
            )
    for axis, side in (axes.xaxis, across), (axes.yaxis, down):
        labels = [", ".join(map(_value, point)) for point in itertools.product(*side.values())]
        step = math.ceil(len(labels) / _MOST_LABELS)
        axis.set_ticks(range(0, len(labels), step), labels[::step])
        axis.set_label_text(words.shortened(", ".join(side), 80))
        if side is across and sum(len(label) + 2 for label in labels[::step]) > min(11 * width, 90):
            axis.set_tick_params(rotation=90)
            figure.set_figheight(figure.get_figheight() + 0.07 * max(map(len, labels)))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title("Kernel time" if roomy else "Kernel time (grey: failed or not tried)")


def _split(space: Mapping[str, list[Any]]) -> tuple[dict[str, list[Any]], dict[str, list[Any]]]:
    """The first parameters go down and the rest across, so that cells lie in the grid's order."""
    entries, counts = list(space.items()), [len(values) for values in space.values()]

    def awkwardness(cut: int) -> int:
        rows, columns = math.prod(counts[:cut]), math.prod(counts[cut:])
        return max(rows, 2 * columns)  # a cell is wider than it is tall

    if len(entries) == 1:
        cut = 1 if counts[0] > 10 else 0
    else:
        cut = min(range(1, len(entries)), key=awkwardness)
    return dict(entries[:cut]), dict(entries[cut:])


def _seconds(trial: Trial) -> float:
    return max(trial.kernel_time or 0.0, 1e-9)


def _value(value: object) -> str:
    return words.shortened(str(getattr(value, "name", value)), 24)


def _winner(tuning: Tuning) -> str:
    if not (ranked := tuning.ranked()):
        return "No configuration worked."
    if tuning.all_the_same:
        return "No winner: every configuration ran the same code."
    params = ", ".join(f"{name}={_value(value)}" for name, value in ranked[0].params.items())
    return f"Best: {params}."


def _tally(tuning: Tuning) -> str:
    trials, timed = tuning.trials, len(tuning.ranked())
    devices = words.device_names(trial.device for trial in trials)
    where = f" on {devices}" if devices else ""
    return f" {timed} timed and {len(trials) - timed} failed{where}."


def _is_mixed(tuning: Tuning) -> bool:
    return len({trial.device.name for trial in tuning.trials if trial.device}) > 1


def _warnings(tuning: Tuning) -> list[str]:
    warnings = []
    if tuning.simulated:
        warnings.append(words.SIMULATED)
    if _is_mixed(tuning):
        warnings.append(_MIXED)
    if tuning.warning:
        warnings.append(tuning.warning)
    if tuning.stopped:
        whole = counted(tuning.size, "configuration")
        warnings.append(f"Stopped after {len(tuning.trials)} of {whole}.")
    return warnings


def _timed_rows(tuning: Tuning) -> list[list[str]]:
    ranked = tuning.ranked()
    cells = [
        [
            f"{words.duration(_seconds(trial))} ± {words.duration(trial.spread or 0.0)}",
            words.ratio(_seconds(trial) / _seconds(ranked[0])),
        ]
        for trial in ranked
    ]
    return _table(tuning, ranked, ["kernel time", "over the best"], cells)


def _failed_rows(tuning: Tuning) -> list[list[str]]:
    failed = [trial for trial in tuning.trials if trial.status != "ok"]
    cells = [[trial.status, words.shortened(trial.reason or "", 300)] for trial in failed]
    return _table(tuning, failed, ["failure", "reason"], cells)


def _table(
    tuning: Tuning, trials: Sequence[Trial], titles: list[str], cells: list[list[str]]
) -> list[list[str]]:
    mixed = _is_mixed(tuning)
    rows = [[*tuning.space, "device", *titles] if mixed else [*tuning.space, *titles]]
    for trial, own_cells in zip(trials, cells, strict=True):
        device = [words.device_names([trial.device])] if mixed else []
        rows.append([*map(_value, trial.params.values()), *device, *own_cells])
    return rows


def _left_out(rows: Sequence[object]) -> list[str]:
    count = len(rows) - 1 - _MOST_ROWS
    return [f"{count} more are in .trials."] if count > 0 else []


def _folded(rows: list[list[str]], shown: int, others: str) -> str:
    header, *body = rows[: _MOST_ROWS + 1]
    if len(body) <= shown + 2:
        return words.html_table(rows) if body else ""
    rest = words.html_table([header, *body[shown:]]) + "".join(map(markup.muted, _left_out(rows)))
    summary = markup.muted(f"{len(rows) - 1 - shown} {others}")
    return words.html_table([header, *body[:shown]]) + markup.details(summary, rest)
