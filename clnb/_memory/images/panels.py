"""Draws pictures with their colour bars and titles. Matplotlib would take too long for a frame."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from ..._base import render
from .picture import Picture, colour_map
from .pixels import NAN_COLOUR, pixels_in
from .view import LARGEST_SIDE, encoded, fitted, with_notes

COLUMNS = 4
_MARGIN, _TITLE, _BAR, _SHORTEST_BAR, _TICKS = 10, 20, 14, 100, 5
_LABELS = 66  # the same whatever the numbers are, so that a playing view keeps its size
_INK, _PAPER = "#222222", "white"


def panel(picture: Picture, largest_side: int = LARGEST_SIDE) -> tuple[PIL.Image.Image, list[str]]:
    """The drawing, and notes on what it would hide."""
    pixels = pixels_in(picture.data).opaque()
    limits, expected = pixels.scale(picture.vmin, picture.vmax, is_data=picture.cmap is not None)
    notes = pixels.notes(expected)
    if pixels.channels > 1:
        drawing = fitted(PIL.Image.fromarray(pixels.to_bytes(limits)), largest_side)
        return framed(drawing, picture.title), notes
    palette = colour_map(picture.cmap)(np.linspace(0, 1, 256), bytes=True)[:, :3]
    drawing = _coloured(pixels.levels(limits)[..., 0], palette)
    if notes and (nans := np.isnan(pixels.values[..., 0])).any():
        drawing.paste(NAN_COLOUR, mask=PIL.Image.fromarray(nans))
    drawing = fitted(drawing, largest_side)
    height = max(drawing.height, _SHORTEST_BAR)
    sheet = framed(drawing, picture.title, _MARGIN + _BAR + _LABELS, height)
    corner = drawing.width + 2 * _MARGIN, sheet.height - _MARGIN - height
    _draw_bar(sheet, corner, height, palette, limits)
    return sheet, notes


def framed(
    drawing: PIL.Image.Image, title: str = "", beside: int = 0, height: int = 0
) -> PIL.Image.Image:
    """The drawing on paper, with `beside` pixels of room on its right."""
    top = _MARGIN + _TITLE if title else _MARGIN
    width = max(drawing.width + beside, _label(title).width)
    size = width + 2 * _MARGIN, top + max(drawing.height, height) + _MARGIN
    sheet = PIL.Image.new("RGB", size, _PAPER)
    sheet.paste(_label(title), (_MARGIN, _MARGIN))
    sheet.paste(drawing, (_MARGIN, top))
    return sheet


def columns_for(count: int) -> int:
    return math.ceil(count / math.ceil(count / COLUMNS))


def in_rows(panels: Sequence[PIL.Image.Image]) -> PIL.Image.Image:
    columns = columns_for(len(panels))
    widths = [max(one.width for one in panels[n::columns]) for n in range(columns)]
    rows = [panels[n : n + columns] for n in range(0, len(panels), columns)]
    heights = [max(one.height for one in row) for row in rows]
    sheet = PIL.Image.new("RGB", (sum(widths), sum(heights)), _PAPER)
    for y, row in enumerate(rows):
        for x, one in enumerate(row):  # on one line at the foot, as only some may have titles
            sheet.paste(one, (sum(widths[:x]), sum(heights[: y + 1]) - one.height))
    return sheet


def tick_labels(low: float, high: float) -> list[str]:
    """Evenly spread numbers, with enough digits to tell them apart."""
    ticks = np.linspace(low, high, _TICKS if high > low else 1)
    ticks[abs(ticks) < (high - low) / 10_000] = 0
    for digits in range(4, 18):
        labels = [f"{tick:.{digits}g}" for tick in ticks]
        if len(set(labels)) == len(labels):
            break
    return labels


def _coloured(levels: np.ndarray, palette: np.ndarray) -> PIL.Image.Image:
    drawing = PIL.Image.fromarray(levels)
    drawing.putpalette(palette.tobytes())
    return drawing.convert("RGB")


def _draw_bar(
    sheet: PIL.Image.Image,
    corner: tuple[int, int],
    height: int,
    palette: np.ndarray,
    limits: tuple[float, float],
) -> None:
    (x, y), pen = corner, PIL.ImageDraw.Draw(sheet)
    levels = np.linspace([255] * _BAR, 0, height).round().astype(np.uint8)
    sheet.paste(_coloured(levels, palette), corner)
    pen.rectangle((x - 1, y - 1, x + _BAR, y + height), outline=_INK)
    room = sheet.width - x - _BAR - 6
    for number, text in enumerate(tick_labels(*limits)):
        level = y + round((height - 1) * (1 - number / (_TICKS - 1)))
        pen.line((x + _BAR, level, x + _BAR + 3, level), _INK)
        label = _label(text)
        if label.width > room:  # cut short, it would be another number
            label = label.resize((room, label.height))
        sheet.paste(label, (x + _BAR + 6, level - label.height // 2))


@functools.lru_cache(256)
def _label(text: str) -> PIL.Image.Image:
    label = PIL.Image.new("RGB", (math.ceil(_font().getlength(text)), 16), _PAPER)
    PIL.ImageDraw.Draw(label).text((0, 0), text, _INK, _font())
    return label


@functools.cache
def _font() -> PIL.ImageFont.FreeTypeFont:
    from matplotlib import get_data_path  # Pillow's own font has few letters

    return PIL.ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 12)


@render.text.register
def _text(picture: Picture) -> str:
    pixels = pixels_in(picture.data)
    (low, high), expected = pixels.scale(picture.vmin, picture.vmax, picture.cmap is not None)
    height, width = picture.data.shape[:2]
    heading = f"{picture.title or 'Picture'} {width}×{height}, from {low:.4g} to {high:.4g}"
    return "\n".join([heading, *pixels.opaque().notes(expected)])


@render.png.register
def _png(picture: Picture) -> bytes:
    return encoded(with_notes(*panel(picture)), "png")
