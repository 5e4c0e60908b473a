"""The widget of a trace's picture. picture.js is its other half."""

from pathlib import Path

import anywidget
import traitlets


class TraceWidget(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("picture.js")
    _css = Path(__file__).with_name("picture.css")
    picture = traitlets.Dict().tag(sync=True)
