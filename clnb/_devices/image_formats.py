"""OpenCL's image formats, by name, and the ones that a device reports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.display import Shown
from .._base.errors import ArgumentError
from .._base.words import listed

# In the order of their codes, which are consecutive.
_ORDER_NAMES = (
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL "
    "sRGB sRGBx sRGBA sBGRA ABGR"
)
_TYPE_NAMES = (
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 "
    "UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 "
    "UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2"
)
ORDERS = {name: code for code, name in enumerate(_ORDER_NAMES.split(), start=0x10B0)}
TYPES = {name: code for code, name in enumerate(_TYPE_NAMES.split(), start=0x10D0)}
# The channel type that holds a dtype, by the suffix of the kernel's read_image and write_image.
CHANNEL_TYPES = {
    "uint8": {"f": "UNORM_INT8", "ui": "UNSIGNED_INT8"},
    "uint16": {"f": "UNORM_INT16", "ui": "UNSIGNED_INT16"},
    "uint32": {"ui": "UNSIGNED_INT32"},
    "int8": {"f": "SNORM_INT8", "i": "SIGNED_INT8"},
    "int16": {"f": "SNORM_INT16", "i": "SIGNED_INT16"},
    "int32": {"i": "SIGNED_INT32"},
    "float16": {"f": "HALF_FLOAT"},
    "float32": {"f": "FLOAT"},
}
_HOLDS = {
    channel_type: (np.dtype(dtype), suffix)
    for dtype, by_suffix in CHANNEL_TYPES.items()
    for suffix, channel_type in by_suffix.items()
}
_ACCESSES = ("read_only", "write_only")


@dataclass(frozen=True)
class ImageFormat:
    order: str
    type: str
    volume: bool
    access: tuple[str, ...]

    @property
    def dtype(self) -> np.dtype | None:
        """One channel's dtype, or None where channels are packed together."""
        return _HOLDS[self.type][0] if self.type in _HOLDS else None

    @property
    def functions(self) -> str:
        """What a kernel reads and writes this format with."""
        suffix = _HOLDS[self.type][1] if self.type in _HOLDS else "f"
        return ", ".join(f"{access.partition('_')[0]}_image{suffix}" for access in self.access)


class ImageFormats(Shown, tuple[ImageFormat, ...]):
    def to_dict(self) -> dict[str, list[Any]]:
        """`{column: values}`, which `pandas.DataFrame` takes."""
        columns = "order", "type", "dtype", "volume", "access", "functions"
        return {column: [getattr(found, column) for found in self] for column in columns}


def from_driver(rows: Iterable[tuple[int, str, int, int]]) -> list[ImageFormat]:
    orders = {code: name for name, code in ORDERS.items()}
    types = {code: name for name, code in TYPES.items()}
    accesses: dict[tuple[int, int, int], set[str]] = {}
    for dimensions, access, order, channel_type in rows:
        accesses.setdefault((dimensions, order, channel_type), set()).add(access)
    return [
        ImageFormat(
            orders.get(order, hex(order)),
            types.get(channel_type, hex(channel_type)),
            dimensions == 3,
            tuple(sorted(ways)),
        )
        for (dimensions, order, channel_type), ways in sorted(accesses.items())
    ]


def select(
    found: Sequence[ImageFormat], order: str | None, dtype: Any, volume: bool, access: str | None
) -> ImageFormats:
    if access not in (None, *_ACCESSES):
        raise ArgumentError(f"access is {listed(map(repr, _ACCESSES), 'or')}, not {access!r}.")
    order = None if order is None else order_named(order)
    dtype = None if dtype is None else dtype_named(dtype)
    return ImageFormats(
        candidate
        for candidate in found
        if candidate.volume == bool(volume)
        and order in (None, candidate.order)
        and access in (None, *candidate.access)
        # NumPy takes None for float64, so a packed format must not reach the comparison.
        and (dtype is None or (candidate.dtype is not None and candidate.dtype == dtype))
    )


def dtype_named(dtype: Any) -> np.dtype:
    try:
        return np.dtype(dtype)
    except TypeError:
        raise ArgumentError(f"dtype is a NumPy type such as np.uint8, not {dtype!r}.") from None


def order_named(order: str) -> str:
    for name in ORDERS:
        if name.upper() == str(order).upper().removeprefix("CL_"):
            return name
    raise ArgumentError(f"{order!r} is no channel order. OpenCL has {listed(ORDERS)}.")
