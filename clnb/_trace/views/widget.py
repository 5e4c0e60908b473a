"""The widget of a trace's picture. picture.js is its other half."""

from pathlib import Path

import anywidget
import traitlets

_HERE = Path(__file__).parent
_SCRIPTS = ["../../_base/widgets.js", "picture.js"]  # a widget is one module


class TraceWidget(anywidget.AnyWidget):
    _esm = "\n".join((_HERE / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    _css = _HERE / "picture.css"
    picture = traitlets.Dict().tag(sync=True)
