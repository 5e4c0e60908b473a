"""Turn the bytes of pixels into colours and back, for every channel order and channel type."""

import numpy as np

from ..._base.image_codes import HOLDS, ORDERS, TYPES
from .arrays import Array, double
from .conversions import convert

# Most names spell the component that each channel holds. x is padding, which clnb's images do not
# store for Rx and RGx.
_CHANNELS = {order: order.removeprefix("s").lower() for order in ORDERS if order != "DEPTH_STENCIL"}
_CHANNELS |= {"INTENSITY": "r", "LUMINANCE": "r", "DEPTH": "r", "Rx": "r", "RGx": "rg"}
# The lowest bit and the number of bits of red, green, blue and perhaps alpha.
_PACKED = {
    "UNORM_SHORT_565": ((11, 5), (5, 6), (0, 5)),
    "UNORM_SHORT_555": ((10, 5), (5, 5), (0, 5)),
    "UNORM_INT_101010": ((20, 10), (10, 10), (0, 10)),
    "UNORM_INT_101010_2": ((22, 10), (12, 10), (2, 10), (0, 2)),
}
_GREY_COMPONENTS = {"LUMINANCE": 3, "INTENSITY": 4}


def _go_together(order: str, type: str) -> bool:
    if type in _PACKED:
        return order in (("RGBA",) if len(_PACKED[type]) == 4 else ("RGB", "RGBx"))
    if type not in HOLDS:
        return False
    if order.startswith("s"):
        return type == "UNORM_INT8"
    if order in ("ARGB", "BGRA", "ABGR"):
        return type.endswith("8")
    if order == "DEPTH":
        return type in ("UNORM_INT16", "FLOAT")
    if order in _GREY_COMPONENTS:
        return "SIGNED" not in type
    return order not in ("RGB", "RGBx")


# Every (order, type) that the specification allows.
FORMATS = [(order, type) for order in _CHANNELS for type in TYPES if _go_together(order, type)]


class PixelFormat:
    """Colours are `(4, pixels)`, and stored pixels are `(pixels, words)` of `dtype`."""

    def __init__(self, order: str, type: str) -> None:
        self.order, self.type = order, type
        self._channels = _CHANNELS[order]
        packed_as = np.dtype("u2" if "SHORT" in type else "u4")
        self.dtype = packed_as if type in _PACKED else HOLDS[type][0]
        self.words = 1 if type in _PACKED else len(self._channels)
        self.size = self.words * self.dtype.itemsize
        self.components = ["rgba".index(name) for name in self._channels.rstrip("x")]
        integer = "SIGNED" in type
        self.colour_dtype = np.dtype(f"{self.dtype.kind}4" if integer else "f4")
        self.suffix = {"f": "f", "i": "i", "u": "ui"}[self.colour_dtype.kind]  # of read_image
        clear_border = "a" in self._channels or order.endswith("x") or order == "INTENSITY"
        self.border = np.array([[0], [0], [0], [not clear_border]], self.colour_dtype)

    def decode(self, stored: Array) -> Array:
        colour = np.zeros((4, len(stored)), self.colour_dtype)
        colour[3] = 1
        colour[self.components] = self._unpack(stored)[: len(self.components)]
        if self.order in _GREY_COMPONENTS:
            colour[: _GREY_COMPONENTS[self.order]] = colour[0]
        if self.order.startswith("s"):
            c = double(colour[:3])
            colour[:3] = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
        return colour

    def encode(self, colour: Array) -> Array:
        if self.order.startswith("s"):
            c = double(colour[:3])
            curved = np.where(c < 0.0031308, 12.92 * c, 1.055 * c ** (1 / 2.4) - 0.055)
            colour = np.concatenate([curved, colour[3:]])
        channels = np.zeros((len(self._channels), colour.shape[1]), colour.dtype)
        channels[: len(self.components)] = colour[self.components]
        return self._pack(channels).T

    def _unpack(self, stored: Array) -> Array:
        """One row for each channel."""
        if self.type in _PACKED:
            shifts, largest = self._fields()
            return (stored.T >> shifts & largest) / largest
        if "NORM" in self.type:
            return np.maximum(stored.T / np.float32(np.iinfo(self.dtype).max), -1)
        return stored.T

    def _pack(self, channels: Array) -> Array:
        if self.type in _PACKED:
            shifts, largest = self._fields()
            scaled = channels[: len(shifts)] * largest.astype(np.float32)
            fields = np.minimum(convert(scaled, np.uint32, True, "_rte"), largest) << shifts
            return fields.sum(0, keepdims=True).astype(self.dtype)
        if "NORM" in self.type:
            channels = channels * np.iinfo(self.dtype).max
        return convert(channels, self.dtype, True, "_rte")

    def _fields(self) -> tuple[Array, Array]:
        shifts, bits = np.array(_PACKED[self.type], np.uint32).T[:, :, None]
        return shifts, (1 << bits) - 1
