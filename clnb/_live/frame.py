"""What `draw` returns, turned into one drawing."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image

from .._base.errors import ArgumentError
from .._memory.device_array import DeviceArray
from .._memory.images import panels
from .._memory.images.image import Image
from .._memory.images.picture import Picture, figure_of, is_several
from .._memory.images.pixels import Pixels, array_of, pixels_in
from .._memory.images.view import LARGEST_SIDE, fitted

MOST_PANELS = 16


@dataclass(frozen=True)
class LiveFrame:
    values: Any  # what draw returned, as an array or a list of them
    drawing: PIL.Image.Image  # the same, in 8-bit RGB
    notes: list[str]


def frame_of(returned: Any) -> LiveFrame:
    if not is_several(returned):
        return _single(returned, LARGEST_SIDE)
    if len(returned) > MOST_PANELS:
        raise ArgumentError(f"draw returned {len(returned)} pictures. The most is {MOST_PANELS}.")
    side = LARGEST_SIDE // panels.columns_for(len(returned))
    values, drawings, notes = [], [], []
    for number, item in enumerate(returned, 1):
        frame = _single(item, side)
        title = item.title if isinstance(item, Picture) else ""
        is_bare = not isinstance(item, Picture) and figure_of(item) is None
        values.append(frame.values)
        drawings.append(panels.framed(fitted(frame.drawing, side)) if is_bare else frame.drawing)
        notes += [f"{title or f'Picture {number}'}: {note}" for note in frame.notes]
    return LiveFrame(values, panels.in_rows(drawings), notes)


def _single(returned: Any, largest_side: int) -> LiveFrame:
    if returned is None:
        raise ArgumentError(
            "draw returned None. A launch returns nothing, so end draw with `return` and "
            "the image or array that the kernel wrote, or a matplotlib figure."
        )
    if isinstance(returned, Picture):
        return LiveFrame(returned.data, *panels.panel(returned, largest_side))
    if (figure := figure_of(returned)) is not None:
        return _of_figure(figure)
    if getattr(returned, "is_volume", False) or (values := array_of(returned)).ndim > 3:
        raise ArgumentError("draw returned a volume. Return one slice of it.")
    if not isinstance(returned, Image | DeviceArray):
        values = values.copy()  # the next launch may write to the same array
    pixels = pixels_in(values)
    limits = pixels.limits()
    # As in a window on the desktop, alpha is ignored. Pillow drops it faster than NumPy does.
    if (notes := pixels.notes(limits)) and pixels.channels == 4:
        pixels = Pixels(values.copy())
        pixels.values[..., 3] = limits[1]
        notes = pixels.notes(limits)
    if notes and pixels.channels == 1 and " outside " in notes[-1]:
        notes.append("For another range, return clnb.picture(data, vmin=..., vmax=...).")
    drawing = PIL.Image.fromarray(pixels.to_bytes(limits)).convert("RGB")
    return LiveFrame(values, drawing, notes + pixels.red_only())


def _of_figure(figure: Any) -> LiveFrame:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)  # or it would keep every frame, and show them under the next cell
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    values = np.array(canvas.buffer_rgba())
    drawn = PIL.Image.fromarray(values)
    drawing = PIL.Image.new("RGB", drawn.size, "white")
    drawing.paste(drawn, mask=drawn)
    return LiveFrame(values, drawing, [])
