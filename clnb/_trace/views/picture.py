"""A trace's picture: a widget to point at, and a still for where there is no live notebook."""

import io
import math
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..._base import render
from ..._base.words import listed, size_text
from ..results import TracePicture
from .layout import GAP, CellGrid, PictureLayout, lay_out

# Told apart with any common colour blindness, on white and on black.
_READ, _WRITTEN, _BOTH, _WARP = "#1f83dc", "#f07c00", "#cc3fae", "#12a37f"
_MARKS = ["", _READ, _WRITTEN, _BOTH]  # by the bits for read (1) and write (2)
_TOUCHED, _UNTOUCHED, _FAINT = "#80808066", "#80808022", "99"
_LEGEND = [
    (_READ, "read"),
    (_WRITTEN, "written"),
    (_BOTH, "both"),
    (_TOUCHED, "touched by others"),
    (_UNTOUCHED, "untouched"),
]

_PAGE, _PADDING, _LEFT, _TOP, _TEXT = 1000, 10, 44, 34, 18
_INK, _QUIET = "#222222", "#666666"


@render.text.register
def _text(picture: TracePicture) -> str:
    names = listed(grid.name for grid in lay_out(picture.record).buffers)
    return f"[A picture of the work-items of {picture.kernel} beside the elements of {names}]"


@render.widget.register
def _widget(picture: TracePicture) -> Any:
    from .widget import TraceWidget  # anywidget is slow to import

    traced, layout = picture.record, lay_out(picture.record)

    group_ids = traced.grid.group_id(np.arange(layout.groups.max() + 1))

    def described(grid: CellGrid) -> dict[str, Any]:
        return asdict(grid) | {"square": grid.square, "labels": grid.labels}

    return TraceWidget(
        picture={
            "items": described(layout.items),
            "buffers": [described(grid) for grid in layout.buffers],
            "numbers": layout.numbers.tolist(),
            "offset": list(traced.grid.offset),
            "groups": layout.groups.tolist(),
            "groupNames": [size_text(group) for group in group_ids.T.tolist()],
            "warps": layout.warps.tolist(),
            "touches": {name: column.tolist() for name, column in layout.touches.items()},
            "lines": layout.lines,
            "phases": layout.phases,
            "notes": layout.notes,
            "guide": (
                "Each square of the first grid is a work-item; the other grids are the arrays. "
                f"A GPU runs {traced.model.warp_size} neighbouring work-items in step, as one "
                "“warp”. The strong colours are one work-item and what it touches; the faint "
                f"ones are the rest of its warp. {_advice(layout)}"
            ),
            "banks": traced.model.banks,
            "bankBytes": traced.model.bank_bytes,
            "legend": [(_WARP, "work-item and its warp"), *_LEGEND],
            "colours": {
                "marks": _MARKS,
                "warp": _WARP,
                "touched": _TOUCHED,
                "untouched": _UNTOUCHED,
                "faint": _FAINT,
            },
        }
    )


@render.png.register
def _png(picture: TracePicture) -> bytes:
    layout = lay_out(picture.record)
    font = _font()
    heading = textwrap.wrap(
        f"What one warp of {picture.kernel} touches. A warp is up to "
        f"{picture.record.model.warp_size} neighbouring work-items that a GPU runs in step. "
        + " ".join([_advice(layout), *layout.notes]),
        width=135,
    )
    grids = _coloured_grids(layout)
    corners, height = _flow([grid for grid, _ in grids], _PADDING + _TEXT * (len(heading) + 1) + 8)
    still = Image.new("RGB", (_PAGE, height), "white")
    pen = ImageDraw.Draw(still, "RGBA")
    for number, text in enumerate(heading):
        pen.text((_PADDING, _PADDING + _TEXT * number), text, _INK, font)
    x, y = float(_PADDING), _PADDING + _TEXT * len(heading) + 2
    for colour, meaning in [(_WARP, "the warp"), *_LEGEND]:
        pen.rectangle((x, y + 2, x + 10, y + 12), colour)
        pen.text((x + 16, y), meaning, _INK, font)
        x += 32 + font.getlength(meaning)
    for (grid, colours), corner in zip(grids, corners, strict=True):
        _draw(pen, grid, colours, *corner)
    file = io.BytesIO()
    still.save(file, "png")
    return file.getvalue()


def _advice(layout: PictureLayout) -> str:
    advice = "Global memory is fastest when a warp's elements lie side by side along a row"
    if any(grid.local for grid in layout.buffers):
        advice += ", and local memory when they lie in different banks, as neighbours in a row do"
    return f"{advice}."


def _font(size: int = 13) -> ImageFont.FreeTypeFont:
    from matplotlib import get_data_path  # Pillow's own font has no ×

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)


def _coloured_grids(layout: PictureLayout) -> list[tuple[CellGrid, dict[int, str]]]:
    """Each grid with the colours of its squares, for the first warp that touches memory."""
    touches = layout.touches
    first = touches["item"][0] if len(touches["item"]) else 0
    in_warp = layout.warps == layout.warps[first]
    item_colours = dict.fromkeys(layout.numbers[touches["item"]].tolist(), _TOUCHED)
    grids = [(layout.items, item_colours | dict.fromkeys(layout.numbers[in_warp].tolist(), _WARP))]
    for index, grid in enumerate(layout.buffers):
        here = touches["buffer"] == index
        if grid.local:
            here &= layout.groups[touches["item"]] == layout.groups[first]
        elements, element = np.unique(touches["element"][here], return_inverse=True)
        bits = np.zeros(len(elements), int)
        marks = np.where(in_warp[touches["item"]], touches["kind"] + 1, 0)
        np.bitwise_or.at(bits, element, marks[here])
        colours = [_MARKS[mark] or _TOUCHED for mark in bits]
        grids.append((grid, dict(zip(elements.tolist(), colours, strict=True))))
    return grids


def _flow(grids: list[CellGrid], top: int) -> tuple[list[tuple[int, int]], int]:
    """The corner of each grid, set out in rows like words, and the height of the page."""
    corners, x, y, bottom = [], _PADDING, top, top
    for grid in grids:
        title = math.ceil(_font().getlength(f"{grid.name}  {grid.caption}"))
        width = max(title, _LEFT + len(grid.columns) * grid.square)
        if x + width > _PAGE and x > _PADDING:
            x, y = _PADDING, bottom
        corners.append((x, y))
        x, bottom = x + width + 24, max(bottom, y + _TOP + len(grid.rows) * grid.square + _PADDING)
    return corners, bottom


def _draw(
    pen: ImageDraw.ImageDraw, grid: CellGrid, colours: dict[int, str], x: int, y: int
) -> None:
    font, small, side = _font(), _font(10), grid.square
    pen.text((x, y), grid.name, _INK, font)
    pen.text((x + font.getlength(f"{grid.name}  "), y), grid.caption, _QUIET, font)
    x, y, count = x + _LEFT, y + _TOP, math.prod(grid.shape)
    for position, text in grid.labels["rows"]:
        pen.text((x - 4, y + (position + 0.5) * side), text, _QUIET, small, anchor="rm")
    for position, text in grid.labels["columns"]:
        pen.text((x + position * side, y - 3), text, _QUIET, small, anchor="ls")
    for down, row in enumerate(grid.rows):
        for across, column in enumerate(grid.columns):
            number = row * grid.width + column
            if GAP not in (row, column) and number < count:
                left, top = x + across * side, y + down * side
                box = (left, top, left + side - 2, top + side - 2)
                pen.rectangle(box, colours.get(number, _UNTOUCHED))
