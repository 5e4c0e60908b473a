"""Turn the bytes of pixels into colours and back, for every channel order and channel type."""

import numpy as np

from .arrays import Array, double
from .conversions import convert

# Each order's code, and the component that each of its channels holds. x is padding, which
# clnb's images do not store for Rx and RGx.
ORDERS = {
    "R": (0x10B0, "r"),
    "A": (0x10B1, "a"),
    "RG": (0x10B2, "rg"),
    "RA": (0x10B3, "ra"),
    "RGB": (0x10B4, "rgb"),
    "RGBA": (0x10B5, "rgba"),
    "BGRA": (0x10B6, "bgra"),
    "ARGB": (0x10B7, "argb"),
    "INTENSITY": (0x10B8, "r"),
    "LUMINANCE": (0x10B9, "r"),
    "Rx": (0x10BA, "r"),
    "RGx": (0x10BB, "rg"),
    "RGBx": (0x10BC, "rgbx"),
    "DEPTH": (0x10BD, "r"),
    "sRGB": (0x10BF, "rgb"),
    "sRGBx": (0x10C0, "rgbx"),
    "sRGBA": (0x10C1, "rgba"),
    "sBGRA": (0x10C2, "bgra"),
    "ABGR": (0x10C3, "abgr"),
}
# Each type's code, and how a channel or a packed pixel is stored.
TYPES = {
    "SNORM_INT8": (0x10D0, "i1"),
    "SNORM_INT16": (0x10D1, "i2"),
    "UNORM_INT8": (0x10D2, "u1"),
    "UNORM_INT16": (0x10D3, "u2"),
    "UNORM_SHORT_565": (0x10D4, "u2"),
    "UNORM_SHORT_555": (0x10D5, "u2"),
    "UNORM_INT_101010": (0x10D6, "u4"),
    "SIGNED_INT8": (0x10D7, "i1"),
    "SIGNED_INT16": (0x10D8, "i2"),
    "SIGNED_INT32": (0x10D9, "i4"),
    "UNSIGNED_INT8": (0x10DA, "u1"),
    "UNSIGNED_INT16": (0x10DB, "u2"),
    "UNSIGNED_INT32": (0x10DC, "u4"),
    "HALF_FLOAT": (0x10DD, "f2"),
    "FLOAT": (0x10DE, "f4"),
    "UNORM_INT_101010_2": (0x10E0, "u4"),
}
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
FORMATS = [(order, type) for order in ORDERS for type in TYPES if _go_together(order, type)]


class PixelFormat:
    """Colours are `(4, pixels)`, and stored pixels are `(pixels, words)` of `dtype`."""

    def __init__(self, order: str, type: str) -> None:
        self.order, self.type = order, type
        self.order_code, self._channels = ORDERS[order]
        self.type_code, stored_as = TYPES[type]
        self.dtype = np.dtype(stored_as)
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
