"""An image over a buffer of bytes."""

from typing import Any

import numpy as np

from ..pages import PagedBytes
from ..storage import Bytes
from .arrays import Array
from .pixel_formats import PixelFormat


class SimulatedImage:
    """`data` is read and written in place. `size` is the width, the height and any depth.

    Pixels are named by `at`, integers of shape `(len(size), n)`.
    """

    def __init__(
        self,
        data: Any,  # an array of bytes, or `PagedBytes`
        size: tuple[int, ...] = (1, 1),
        order: str = "RGBA",
        type: str = "FLOAT",
    ) -> None:
        self.data, self.size = data, size
        self.format = PixelFormat(order, type)
        self._pitches = self.format.size * np.cumprod([1, *self.size[:-1]])
        self._bytes = data if isinstance(data, PagedBytes) else Bytes(np.frombuffer(data, np.uint8))
        self._limits = np.array(self.size)[:, None]

    def __deepcopy__(self, memo: object) -> "SimulatedImage":
        """A plain deep copy would leave `_bytes` apart from `data`."""
        return SimulatedImage(self.data.copy(), self.size, self.format.order, self.format.type)

    def contains(self, at: Array) -> Array:
        return np.logical_and.reduce((at >= 0) & (at < self._limits))

    def index(self, at: Array) -> Array:
        """Each pixel's number, counted along rows. A pixel outside counts as the nearest."""
        return np.ravel_multi_index(tuple(at), self.size, mode="clip", order="F")

    def read(self, at: Array) -> Array:
        """The colours, which outside the image are the border's."""
        offsets, format = self._pitches @ np.clip(at, 0, self._limits - 1), self.format
        stored = self._bytes.read(offsets, format.dtype.type, format.words, aligned=True)
        colour = format.decode(stored.T)
        inside = self.contains(at)
        return colour if inside.all() else np.where(inside, colour, self.format.border)

    def write(self, at: Array, stored: Array) -> None:
        """Store what `format.encode` gave. Nothing is written outside the image."""
        inside = self.contains(at)
        words = stored[inside].T.astype(self.format.dtype, copy=False)
        self._bytes.write(self._pitches @ at[:, inside], words, aligned=True)
