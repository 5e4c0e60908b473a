"""OpenCL's image formats, by name, and the ones that a device reports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.display import Shown
from .._base.errors import ArgumentError
from .._base.image_codes import HOLDS, ORDERS, TYPES
from .._base.words import listed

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
        return HOLDS[self.type][0] if self.type in HOLDS else None

    @property
    def functions(self) -> str:
        """What a kernel reads and writes this format with."""
        suffix = HOLDS[self.type][1] if self.type in HOLDS else "f"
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
