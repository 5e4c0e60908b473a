"""Pixels from picture files and Pillow images: upright, in grey, RGB or RGBA, at full depth."""

import io
import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import PIL.Image
import PIL.ImageOps

from ..._base.errors import ArgumentError
from ..._base.words import did_you_mean

# The Pillow modes whose arrays are pixels as they stand.
PLAIN_MODES = ("L", "RGB", "RGBA", "F", "I", "I;16", "I;16L", "I;16B", "I;16N")
_BITS_PER_SAMPLE, _PHOTOMETRIC = 258, 262  # TIFF tags
_OTHER_END = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def read_file(path: str | os.PathLike[str], volume: bool) -> np.ndarray:
    """The first page of a file, or for a volume all of them."""
    file = Path(path).expanduser()
    if not file.is_file():
        beside = [other.name for other in file.parent.glob("*.*")]
        raise ArgumentError(
            f"There is no file {os.fspath(path)!r}.{did_you_mean(file.name, beside)}"
        )
    try:
        # Given a path, Pillow would map the file, and then it scrambles a rotated grey TIFF.
        with file.open("rb") as stream:
            count = getattr(PIL.Image.open(stream), "n_frames", 1) if volume else 1
            pages = [_read_page(stream, page) for page in range(count)]
    except PIL.UnidentifiedImageError:
        raise ArgumentError(
            f"{file.name} is not a picture that Pillow can read. "
            "Save it as a JPEG, or as a PNG or TIFF of 8 or 16 bits."
        ) from None
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise ArgumentError(f"{file.name} cannot be read: {error}") from None
    if len({(page.shape, page.dtype) for page in pages}) > 1:
        raise ArgumentError(f"The pages of {file.name} differ in size or type: it is no volume.")
    return np.stack(pages) if volume else pages[0]


def pixels_of(picture: PIL.Image.Image) -> np.ndarray:
    white_is_zero = getattr(picture, "tag_v2", {}).get(_PHOTOMETRIC) == 0
    picture = PIL.ImageOps.exif_transpose(picture)
    if picture.mode == "CMYK" and picture.info.get("icc_profile"):
        picture = _through_its_profile(picture)
    if picture.has_transparency_data and not picture.mode.startswith("I"):
        picture = picture.convert("RGBA")
    elif picture.mode not in PLAIN_MODES:
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    pixels = np.asarray(picture)
    if white_is_zero and picture.mode.startswith("I;16"):  # Pillow inverts only 8 bits and fewer
        pixels = ~pixels
    return _with_colour_key(pixels.astype(pixels.dtype.newbyteorder("=")), picture)


def _open_page(file: BinaryIO, page: int) -> Any:
    picture = PIL.Image.open(file)
    picture.seek(page)
    return picture


def _read_page(file: BinaryIO, page: int) -> np.ndarray:
    picture = _open_page(file, page)
    if not _is_deep_colour(picture):
        return pixels_of(picture)
    layouts = [_layout(tile) for tile in picture.tile]
    if layouts == ["LA;16B"]:  # four bytes a pixel, like 8-bit RGBA
        return _decoded(file, page, ["RGBA"]).view(">u2").astype(np.uint16)[..., [0, 0, 0, 1]]
    # Pillow keeps each sample's high byte. Told the opposite byte order, it keeps the low one.
    if len(layouts[0]) == 1:  # a TIFF with a plane for each channel, named by its letter
        end = "L" if picture.tag_v2.prefix == b"II" else "B"
        layouts = [f"{band};16{end}" for band in layouts]
    high = _decoded(file, page, layouts).astype(np.uint16)
    low = _decoded(file, page, [layout[:-1] + _OTHER_END[layout[-1]] for layout in layouts])
    return _with_colour_key(high << 8 | low, picture)


def _is_deep_colour(picture: Any) -> bool:
    if picture.mode not in ("RGB", "RGBA") or picture.format not in ("PNG", "TIFF"):
        return False
    layout = _layout(picture.tile[0])
    bits = getattr(picture, "tag_v2", {}).get(_BITS_PER_SAMPLE, ())
    # Pillow undoes premultiplied alpha ("RGBa") on the high bytes, so that stays at 8 bits.
    return (";16" in layout or 16 in bits) and not layout.startswith("RGBa")


def _layout(tile: Any) -> str:
    """Pillow's "raw mode": how the decoder is told that samples lie in the file."""
    return str(tile.args if isinstance(tile.args, str) else tile.args[0])


def _decoded(file: BinaryIO, page: int, layouts: list[str]) -> np.ndarray:
    picture = _open_page(file, page)
    picture.tile = [
        tile._replace(args=(layout, *tile.args[1:]) if type(tile.args) is tuple else layout)
        for tile, layout in zip(picture.tile, layouts, strict=True)
    ]
    return np.asarray(PIL.ImageOps.exif_transpose(picture))


def _with_colour_key(pixels: np.ndarray, picture: PIL.Image.Image) -> np.ndarray:
    """A 16-bit PNG can name one colour as transparent, which Pillow would apply at 8 bits."""
    key = picture.info.get("transparency")
    if key is None or pixels.dtype != np.uint16:
        return pixels
    colours = np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3))
    alpha = np.where((colours == key).all(axis=-1), 0, 65535).astype(np.uint16)
    return np.dstack([colours, alpha])


def _through_its_profile(picture: PIL.Image.Image) -> PIL.Image.Image:
    from PIL import ImageCms

    profile, screen = io.BytesIO(picture.info["icc_profile"]), ImageCms.createProfile("sRGB")
    try:
        return ImageCms.profileToProfile(picture, profile, screen, outputMode="RGB") or picture
    except ImageCms.PyCMSError:  # editors leave profiles that are not for CMYK
        return picture
