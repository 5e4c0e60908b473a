"""How an Image displays itself: a PNG, and a line of text."""

import io
import textwrap

import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from ..._base import render
from .image import Image, pixel_shape, region_of
from .pixels import Pixels, pixels_in

SMALLEST_SIDE = 128  # a smaller picture is enlarged, so that its pixels can be told apart
LARGEST_SIDE = 1024  # a larger one is reduced, so that a photo does not bloat the notebook
SLICES = 6
SLICE_GAP = 6
CAPTION_HEIGHT = 20
NOTE_WIDTH = 80
NOTE_COLOURS = {"paper": "#fff3cd", "ink": "#5c4400"}


@render.text.register
def _text(image: Image) -> str:
    size = "×".join(map(str, reversed(pixel_shape(image))))  # width first, as in a kernel
    channels = ("grey", "two channels", "RGB", "RGBA")[image.channels - 1]
    title = f"Image {size}, {channels}, {image.dtype}"
    if region_of(image).storage.lost:
        return f"{title}, contents lost"
    picture, notes = pixels_in(image).visible()
    return "\n".join([title, *notes, *picture.notes(picture.limits())])


@render.png.register
def _png(image: Image) -> bytes | None:
    if region_of(image).storage.lost:
        return None
    picture, notes = pixels_in(image).visible()
    limits = picture.limits()
    if picture.is_volume:
        drawing = _row_of_slices(picture, limits)
    else:
        drawing = fitted(PIL.Image.fromarray(picture.to_bytes(limits)))
    return encoded(with_notes(drawing, notes + picture.notes(limits)), "png")


def encoded(drawing: PIL.Image.Image, format: str, **options: int) -> bytes:
    file = io.BytesIO()
    drawing.save(file, format, **options)
    return file.getvalue()


def magnification(width: int, height: int) -> int:
    side = max(width, height)
    return 2 * SMALLEST_SIDE // side if side < SMALLEST_SIDE else 1


def fitted(drawing: PIL.Image.Image, largest_side: int = LARGEST_SIDE) -> PIL.Image.Image:
    factor = min(magnification(*drawing.size), max(largest_side // max(drawing.size), 1))
    size = (drawing.width * factor, drawing.height * factor)
    drawing = drawing.resize(size, PIL.Image.Resampling.NEAREST)
    drawing.thumbnail((largest_side, largest_side))
    return drawing


def with_notes(drawing: PIL.Image.Image, notes: list[str]) -> PIL.Image.Image:
    """Writes notes under the picture, because a front end that shows a PNG hides the text."""
    if not notes:
        return drawing
    notes = [line for note in notes for line in textwrap.wrap(note, NOTE_WIDTH)]
    font = PIL.ImageFont.load_default(13)
    width = max(drawing.width, *(int(font.getlength(note)) + 12 for note in notes))
    sheet = PIL.Image.new("RGBA", (width, drawing.height + CAPTION_HEIGHT * len(notes)))
    sheet.paste(drawing)
    pen = PIL.ImageDraw.Draw(sheet)
    pen.rectangle((0, drawing.height, *sheet.size), NOTE_COLOURS["paper"])
    for row, note in enumerate(notes):
        pen.text((6, drawing.height + CAPTION_HEIGHT * row + 2), note, NOTE_COLOURS["ink"], font)
    return sheet


def _row_of_slices(volume: Pixels, limits: tuple[float, float]) -> PIL.Image.Image:
    numbers = volume.slice_numbers(SLICES)
    slices = [PIL.Image.fromarray(Pixels(volume.values[z]).to_bytes(limits)) for z in numbers]
    tiles = [fitted(drawing, SMALLEST_SIDE) for drawing in slices]
    pitch = max(tiles[0].width, 50) + SLICE_GAP
    sheet = PIL.Image.new("RGBA", (pitch * len(tiles), tiles[0].height + CAPTION_HEIGHT))
    pen, font = PIL.ImageDraw.Draw(sheet), PIL.ImageFont.load_default(13)
    for column, (z, tile) in enumerate(zip(numbers, tiles, strict=True)):
        sheet.paste(tile, (pitch * column, CAPTION_HEIGHT))
        pen.text((pitch * column, 2), f"z = {z}", "#808080", font)  # reads in both themes
    return sheet
