"""What the timing plots share, and how a result's table and picture become two outputs."""

from __future__ import annotations

import io
import warnings
from functools import singledispatch
from typing import TYPE_CHECKING, Any

from ..._base import render
from ..illustrated import Illustrated, Plot, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Told apart with any common colour blindness.
BLUE, ORANGE, PURPLE, GREEN, GREY, INK = (
    "#1f83dc",
    "#f07c00",
    "#cc3fae",
    "#12a37f",
    "#8a8a8a",
    "#222222",
)
_STYLE = {
    "text.parse_math": False,  # a $ in a name is a $
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "figure.constrained_layout.use": True,
}


@singledispatch
def draw(result: Any, figure: Figure) -> None:
    """Size an empty figure, and draw the result in it."""
    raise NotImplementedError


@singledispatch
def caption(result: Any) -> str:
    raise NotImplementedError


@render.png.register
def _png(result: Illustrated) -> bytes | None:
    if not result.has_picture:
        return None
    # Imported here, so that printing a result does not wait for matplotlib.
    from matplotlib import style
    from matplotlib.figure import Figure

    file = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure()
        draw(result, figure)
        figure.savefig(file, format="png", dpi=96)  # on white, so that it reads in any theme
    return file.getvalue()


@render.text.register
def _table_text(table: Table) -> str:
    return render.text(table.of)


@render.html.register
def _table_html(table: Table) -> str | None:
    return render.html(table.of)


@render.text.register
def _picture_text(picture: Plot) -> str:
    return f"[{caption(picture.of)}]"


@render.png.register
def _picture_png(picture: Plot) -> bytes | None:
    return render.png(picture.of)
