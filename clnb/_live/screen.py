"""The widget that a live view paints on. screen.js is its other half."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from .._memory.images.view import encoded, magnification
from .frame import LiveFrame


class Screen(anywidget.AnyWidget):
    """The browser asks for moving frames, so none is drawn that nobody would see."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    span = traitlets.Dict(None, allow_none=True).tag(sync=True)  # of `time`, if there is one
    playing = traitlets.Bool(False).tag(sync=True)
    still = traitlets.Dict().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)

    def show_still(self, frame: LiveFrame, **caption: Any) -> None:
        png = encoded(frame.drawing, "png", compress_level=1)
        self.still = {"png": png, **_caption(frame), **caption}

    def show_moving(self, frame: LiveFrame, **caption: Any) -> None:
        drawing = frame.drawing
        if magnification(*drawing.size) > 1:  # JPEG's blur would be magnified too
            mime, data = "image/png", encoded(drawing, "png", compress_level=1)
        else:
            mime, data = "image/jpeg", encoded(drawing, "jpeg", quality=88)
        self.send({"kind": "frame", "mime": mime, **_caption(frame), **caption}, [data])


def _caption(frame: LiveFrame) -> dict[str, Any]:
    return {"notes": frame.notes, "magnification": magnification(*frame.drawing.size)}
