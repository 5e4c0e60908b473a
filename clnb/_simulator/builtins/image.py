"""An image over a buffer of bytes."""

import numpy as np

from .arrays import Array
from .pixel_formats import PixelFormat

# How many coordinates are positions, and whether one more chooses a layer.
KINDS = {
    "1d": (1, False),
    "1d_buffer": (1, False),
    "1d_array": (1, True),
    "2d": (2, False),
    "2d_array": (2, True),
    "3d": (3, False),
}


class Image:
    """`data` is read and written in place. An array's layers count as its next size.

    So a "1d_array" has `height` layers, and a "2d_array" has `depth`. A pitch is in bytes, and 0
    means that there are no gaps. Pixels are named by `at`, integers of shape `(len(size), n)`.
    """

    def __init__(
        self,
        data: Array,
        kind: str = "2d",
        width: int = 1,
        height: int = 1,
        depth: int = 1,
        order: str = "RGBA",
        type: str = "FLOAT",
        row_pitch: int = 0,
        slice_pitch: int = 0,
    ) -> None:
        self.data, self.kind = data, kind
        self.format = PixelFormat(order, type)
        self.dimensions, self.is_array = KINDS[kind]
        self.size = (width, height, depth)[: self.dimensions + self.is_array]
        row_pitch = row_pitch or width * self.format.size
        if kind == "1d_array":
            pitches = [self.format.size, slice_pitch or row_pitch]
        else:
            pitches = [self.format.size, row_pitch, slice_pitch or row_pitch * height]
        self._pixels = np.ndarray(
            (*self.size, self.format.words),
            self.format.dtype,
            data,
            strides=(*pitches[: len(self.size)], self.format.dtype.itemsize),
        )
        self._limits = np.array(self.size)[:, None]

    def contains(self, at: Array) -> Array:
        return np.logical_and.reduce((at >= 0) & (at < self._limits))

    def index(self, at: Array) -> Array:
        """Each pixel's number, counted along rows. A pixel outside counts as the nearest."""
        return np.ravel_multi_index(tuple(at), self.size, mode="clip", order="F")

    def read(self, at: Array) -> Array:
        """The colours, which outside the image are the border's."""
        colour = self.format.decode(self._pixels[tuple(np.clip(at, 0, self._limits - 1))])
        inside = self.contains(at)
        return colour if inside.all() else np.where(inside, colour, self.format.border)

    def write(self, at: Array, stored: Array) -> None:
        """Store what `format.encode` gave. Nothing is written outside the image."""
        inside = self.contains(at)
        self._pixels[tuple(at[:, inside])] = stored[inside]
