"""Results that have a table and a plot, and what their plots share."""

from __future__ import annotations

import io
import warnings
from dataclasses import dataclass
from functools import singledispatch
from typing import TYPE_CHECKING, Any

from . import render
from .display import Shown, announce

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Told apart with any common colour blindness.
BLUE = "#1f83dc"
ORANGE = "#f07c00"
PURPLE = "#cc3fae"
GREEN = "#12a37f"
GREY = "#8a8a8a"
INK = "#222222"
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


class Illustrated(Shown):
    @property
    def has_picture(self) -> bool:
        return True

    def _ipython_display_(self) -> None:
        # A front end shows one form of each output, so the table and the picture are two.
        announce(Table(self))
        if self.has_picture:
            announce(Plot(self))


@dataclass(frozen=True, repr=False)
class Table(Shown):
    of: Illustrated


@dataclass(frozen=True, repr=False)
class Plot(Shown):
    of: Illustrated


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


@render.widget.register
def _picture_widget(picture: Plot) -> Any:
    return render.widget(picture.of)
