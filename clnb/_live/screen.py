"""The widget that a live view paints on. screen.js is its other half."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import PIL.Image
import traitlets

from .._base.errors import ArgumentError
from .._memory.device_array import DeviceArray
from .._memory.images.image import Image
from .._memory.images.pixels import Pixels, array_of, picture_of
from .._memory.images.view import encoded, magnification


@dataclass(frozen=True)
class Frame:
    values: np.ndarray  # what draw returned
    drawing: PIL.Image.Image  # the same, in 8-bit RGB
    notes: list[str]

    @classmethod
    def of(cls, returned: Any) -> "Frame":
        if returned is None:
            raise ArgumentError(
                "draw returned None. A launch returns nothing, so end draw with `return` and "
                "the image or array that the kernel wrote."
            )
        if getattr(returned, "is_volume", False) or (values := array_of(returned)).ndim > 3:
            raise ArgumentError("draw returned a volume. Return one slice of it.")
        if not isinstance(returned, Image | DeviceArray):
            values = values.copy()  # the next launch may write to the same array
        picture = picture_of(values)
        limits = picture.limits()
        # As in a window on the desktop, alpha is ignored. Pillow drops it faster than NumPy does.
        if (notes := picture.notes(limits)) and picture.channels == 4:
            picture = Pixels(values.copy())
            picture.values[..., 3] = limits[1]
            notes = picture.notes(limits)
        return cls(values, PIL.Image.fromarray(picture.to_bytes(limits)).convert("RGB"), notes)


class Screen(anywidget.AnyWidget):
    """The browser asks for moving frames, so none is drawn that nobody would see."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    span = traitlets.Dict(None, allow_none=True).tag(sync=True)  # of `time`, if there is one
    playing = traitlets.Bool(False).tag(sync=True)
    still = traitlets.Dict().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)

    def show_still(self, frame: Frame, **caption: Any) -> None:
        png = encoded(frame.drawing, "png", compress_level=1)
        self.still = {"png": png, **_caption(frame), **caption}

    def show_moving(self, frame: Frame, **caption: Any) -> None:
        drawing = frame.drawing
        if magnification(*drawing.size) > 1:  # JPEG's blur would be magnified too
            mime, data = "image/png", encoded(drawing, "png", compress_level=1)
        else:
            mime, data = "image/jpeg", encoded(drawing, "jpeg", quality=88)
        self.send({"kind": "frame", "mime": mime, **_caption(frame), **caption}, [data])


def _caption(frame: Frame) -> dict[str, Any]:
    return {"notes": frame.notes, "magnification": magnification(*frame.drawing.size)}
