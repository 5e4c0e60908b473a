"""`clnb.show`: images and arrays, drawn with matplotlib."""

import math
import numbers
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._base.errors import ArgumentError
from .._memory.images.pixels import NAN_COLOUR, Pixels, picture_of
from .._memory.images.view import NOTE_COLOURS

COLUMNS = 4
MOST_PANELS = 64
FIGURE_INCHES = 10
PANEL_INCHES = 4.2


@dataclass(frozen=True)
class _Panel:
    picture: Pixels
    title: str
    limits: tuple[float, float]
    notes: list[str]


def show(
    *images: Any,
    titles: str | Sequence[str] | None = None,
    cmap: Any = None,
    vmin: float | None = None,
    vmax: float | None = None,
    volume: bool = False,
    slices: int | Sequence[int] = 4,
    ax: Any = None,
) -> None:
    """Draws images side by side: clnb's, PyOpenCL's, Pillow's, or arrays.

    One channel gets a colour bar, in `cmap` if given. `vmin` and `vmax` set the ends of the scale.
    A volume is drawn as `slices`: a count, or a list of z. `volume=True` says that 3-D arrays are
    volumes. `ax` is the Axes to draw in, or one for each panel. A note under a picture counts its
    NaN and out-of-range pixels.
    """
    if not images:
        raise ArgumentError("show() needs at least one image or array.")
    titles = [titles] if isinstance(titles, str) else titles
    if titles is not None and len(titles) != len(images):
        raise ArgumentError(f"Give one title for each image: {len(images)}, not {len(titles)}.")
    colour_map = matplotlib.colormaps.get_cmap("gray" if cmap is None else cmap)
    colour_map = colour_map.with_extremes(bad=f"#{bytes(NAN_COLOUR).hex()}")

    panels = []
    for image, title in zip(images, [""] * len(images) if titles is None else titles, strict=True):
        picture, notes = picture_of(image, volume=volume).visible()
        limits, expected = _scale(picture, vmin, vmax, is_data=cmap is not None)
        panels += _panels(picture, str(title), limits, notes + picture.notes(expected), slices)
    if len(panels) > MOST_PANELS:
        raise ArgumentError(f"show() draws at most {MOST_PANELS} panels, not {len(panels)}.")

    all_axes = _new_axes(panels) if ax is None else list(np.ravel(ax))
    if len(all_axes) < len(panels):
        raise ArgumentError(f"There are {len(panels)} panels to draw, but ax has {len(all_axes)}.")
    for panel, axes in zip(panels, all_axes, strict=False):
        _draw(panel, axes, colour_map)
    if ax is None:
        plt.show()


def _scale(
    picture: Pixels, vmin: float | None, vmax: float | None, *, is_data: bool
) -> tuple[tuple[float, float], tuple[float, float] | None]:
    """The ends of the scale, and the range outside which a pixel earns a note."""
    expected: tuple[float, float] | None = picture.limits()
    low, high = picture.limits()
    if picture.channels == 1:  # the colour bar can stretch, so nothing need be clipped
        least, most = picture.extremes()
        if is_data or picture.holds_counts:
            low, high, expected = least, most, None
        elif picture.notes(expected):
            low, high = min(low, least), max(high, most)
    if vmin is None and vmax is None:
        return (low, high), expected
    limits = (low if vmin is None else vmin, high if vmax is None else vmax)
    if not limits[0] <= limits[1]:
        raise ArgumentError(f"vmin ({limits[0]:g}) must not be above vmax ({limits[1]:g}).")
    return limits, limits


def _panels(
    picture: Pixels,
    title: str,
    limits: tuple[float, float],
    notes: list[str],
    slices: int | Sequence[int],
) -> list[_Panel]:
    if not picture.is_volume:
        return [_Panel(picture, title, limits, notes)]
    depth = len(picture.values)
    if isinstance(slices, int | np.integer):
        chosen = picture.slice_numbers(max(int(slices), 0))
    else:
        chosen = list(slices)
    if not chosen or not all(isinstance(z, numbers.Integral) and 0 <= z < depth for z in chosen):
        raise ArgumentError(f"slices is a count, or a list of z from 0 to {depth - 1}: {slices!r}.")
    return [
        # The notes are about the whole volume, so they stand once.
        _Panel(Pixels(picture.values[z]), f"{title} z = {z}".strip(), limits, [] if i else notes)
        for i, z in enumerate(chosen)
    ]


def _new_axes(panels: list[_Panel]) -> list[Axes]:
    rows = math.ceil(len(panels) / COLUMNS)
    columns = math.ceil(len(panels) / rows)
    width = min(PANEL_INCHES, FIGURE_INCHES / columns)
    aspect = max(panel.picture.values.shape[0] / panel.picture.values.shape[1] for panel in panels)
    margin = 0.5 + 0.35 * max(len(panel.notes) for panel in panels)
    height = 0.8 * width * min(max(aspect, 0.25), 1.5) + margin
    figure = plt.figure(figsize=(width * columns, height * rows), layout="constrained")
    return [figure.add_subplot(rows, columns, number + 1) for number in range(len(panels))]


def _draw(panel: _Panel, axes: Axes, colour_map: Any) -> None:
    picture, (low, high) = panel.picture, panel.limits
    if picture.channels == 1:
        # Unclipped, an infinity would get NaN's colour.
        values = np.clip(picture.values[..., 0].astype(float), low, high)
        drawn = axes.imshow(values, cmap=colour_map, vmin=low, vmax=high)
        bar = axes.figure.colorbar(drawn, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
        bar.ax.tick_params(labelsize="small")
    else:
        axes.imshow(picture.to_bytes(panel.limits))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5]))
    axes.tick_params(labelsize="small")
    if panel.title:
        axes.set_title(panel.title, fontsize="medium")
    if panel.notes:
        axes.set_xlabel(
            "\n".join(textwrap.fill(note, 36) for note in panel.notes),
            color=NOTE_COLOURS["ink"],
            backgroundcolor=NOTE_COLOURS["paper"],
            fontsize="small",
            labelpad=8,
        )
