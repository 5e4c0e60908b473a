"""A sheet of text and heat maps, filled from the top, that becomes a PNG."""

import math
import textwrap
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..._memory.images.view import encoded
from ..._simulator.values import Array

# From low to high. It gets lighter all the way, so it also reads without colour.
RAMP = [(38, 32, 96), (44, 94, 156), (30, 156, 146), (126, 204, 92), (250, 232, 88)]
UNSET, NOT_FINITE = (190, 190, 190), (236, 44, 150)
INK, QUIET = "#222222", "#666666"
WIDTH, MARGIN, LINE = 900, 10, 18
_MAP = 192  # the longer side of a heat map


@cache
def font(size: int = 13) -> ImageFont.FreeTypeFont:
    """Matplotlib's, as Pillow's own has letters of unequal width. Importing it would be slow."""
    package = distribution("matplotlib")
    path = package.locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSansMono.ttf")
    return ImageFont.truetype(str(path), size)


@dataclass
class Map:
    title: str
    legend: str
    colours: Array  # (rows, columns, 3)
    texts: list[list[str]] | None = None


def in_rows(values: Array) -> np.ma.MaskedArray:
    """Any array as a grid. A long row is folded, and what is left of the grid is masked."""
    if values.ndim > 1:
        return np.ma.asarray(values).reshape(-1, values.shape[-1])
    count = values.size
    width = min(count, max(16, 1 << math.ceil(math.log2(max(count, 1)) / 2)))
    grid = np.ma.masked_all(-(-count // width) * width, values.dtype)
    grid[:count] = values.ravel()
    return grid.reshape(-1, width)


def range_of(*arrays: Array) -> tuple[float, float]:
    finite = np.ma.masked_invalid(np.ma.concatenate([one.ravel() for one in arrays])).compressed()
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def heat_map(title: str, values: Array, ends: tuple[float, float]) -> Map:
    """Masked values are unset. Small arrays get their numbers too."""
    grid, (low, high) = in_rows(values), ends
    with np.errstate(all="ignore"):
        level = np.nan_to_num((grid.filled(low) - low) / ((high - low) or 1))
    stops = np.linspace(0, 1, len(RAMP))
    colours = np.dstack([np.interp(level, stops, one) for one in zip(*RAMP, strict=True)])
    colours[~np.isfinite(grid.filled(0))] = NOT_FINITE
    colours[np.ma.getmaskarray(grid)] = UNSET
    colours.reshape(-1, 3)[values.size :] = 255
    texts = None
    if values.size <= 64 and grid.shape[1] <= 16 and len(grid) <= 16:
        flat = ["?" if one is None else f"{one:.4g}" for one in np.ma.ravel(values).tolist()]
        texts = [flat[at : at + grid.shape[1]] for at in range(0, len(flat), grid.shape[1])]
    legend = f"dark {low:.4g}, light {high:.4g}" if low < high else f"dark {low:.4g}"
    return Map(title, "" if texts else legend, colours, texts)


class Sheet:
    def __init__(self) -> None:
        self._image = Image.new("RGB", (WIDTH, 3000), "white")
        self._pen, self._y = ImageDraw.Draw(self._image), MARGIN
        self.columns = int((WIDTH - 2 * MARGIN) / font().getlength("0"))

    def line(self, text: str, ink: str = INK, behind: str | None = None) -> None:
        if behind:
            self._pen.rectangle(
                (MARGIN - 4, self._y - 1, WIDTH - MARGIN, self._y + LINE - 2), behind
            )
        text = text.expandtabs(4)
        text = text if len(text) <= self.columns else text[: self.columns - 1] + "…"
        self._pen.text((MARGIN, self._y), text, ink, font())
        self._y += LINE

    def paragraph(self, text: str, ink: str = INK) -> None:
        for line in textwrap.wrap(text, self.columns):
            self.line(line, ink)

    def gap(self) -> None:
        self._y += LINE // 2

    def maps(self, maps: list[Map], alike: bool = False) -> None:
        """With `alike`, all have cells of one width, so that their elements line up."""
        x, bottom = MARGIN, self._y
        for one in maps:
            picture = _picture_of(one, maps if alike else [one])
            width = max(picture.width, *(int(font().getlength(t)) for t in (one.title, one.legend)))
            if x > MARGIN and x + width > WIDTH:
                x, self._y = MARGIN, bottom
            self._pen.text((x, self._y), one.title, INK, font())
            self._image.paste(picture, (x, self._y + LINE))
            self._pen.text((x, self._y + LINE + picture.height + 2), one.legend, QUIET, font())
            bottom = max(bottom, self._y + picture.height + (3 if one.legend else 2) * LINE - 8)
            x += width + 28
        self._y = bottom

    def png(self) -> bytes:
        height = min(self._y + MARGIN, self._image.height)
        return encoded(self._image.crop((0, 0, WIDTH, height)), "png")


def _picture_of(one: Map, alike: list[Map]) -> Image.Image:
    rows, columns = one.colours.shape[:2]
    picture = Image.fromarray(one.colours.astype(np.uint8))
    if not one.texts:
        side = min(_MAP / max(rows, columns), 16)
        side = int(side) or side
        size = max(round(columns * side), 8), max(round(rows * side), 8)
        return picture.resize(size, Image.Resampling.NEAREST)
    longest = max(len(text) for other in alike for row in other.texts or () for text in row)
    across = min(max(7 * longest + 8, 28), (WIDTH - 2 * MARGIN) // columns)
    picture = picture.resize((columns * across, rows * 20), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(picture)
    for row, texts in enumerate(one.texts):
        for column, text in enumerate(texts):
            ink = "black" if one.colours[row, column, 1] > 150 else "white"
            pen.text(((column + 0.5) * across, row * 20 + 10), text, ink, font(11), anchor="mm")
    return picture
