"""Every `convert_` function, with saturation and each rounding mode."""

from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ..._base.scalars import SCALARS, VECTOR_WIDTHS
from .arrays import Array, Table, double

ROUNDINGS = ("", "_rte", "_rtz", "_rtp", "_rtn")
_TO_WHOLE = {"": np.trunc, "_rtz": np.trunc, "_rte": np.rint, "_rtp": np.ceil, "_rtn": np.floor}


def convert(x: Array, dtype: DTypeLike, saturate: bool = False, rounding: str = "") -> Array:
    """`x` as `dtype`. `rounding` is one of `ROUNDINGS`."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return _to_float(x, dtype, rounding)
    if x.dtype.kind == "f":
        # Without _sat, a value out of range is left to the device. A GPU saturates it too.
        return _whole_to_integer(_TO_WHOLE[rounding](double(x)), dtype)
    if saturate:
        source, target = np.iinfo(x.dtype), np.iinfo(dtype.str)
        x = np.clip(x, max(source.min, target.min), min(source.max, target.max))
    return x.astype(dtype)


def _whole_to_integer(x: Array, dtype: np.dtype) -> Array:
    limits = np.iinfo(dtype)
    too_large = x >= float(limits.max + 1)  # a double cannot hold the largest long itself
    fitting = np.where(too_large | np.isnan(x), 0, np.maximum(x, float(limits.min)))
    return np.where(too_large, dtype.type(limits.max), fitting.astype(dtype))


def _to_float(x: Array, dtype: np.dtype, rounding: str) -> Array:
    nearest = x.astype(dtype)
    if rounding in ("", "_rte"):
        return nearest
    if x.dtype.kind != "f" and x.itemsize == 8:  # a double holds only one half of it exactly
        excess = double(nearest) - double(x >> 32 << 32) - double(x & 0xFFFFFFFF)
    else:
        excess = double(nearest) - double(x)
    if rounding == "_rtp":
        wrong_side, towards = excess < 0, np.inf
    elif rounding == "_rtn":
        wrong_side, towards = excess > 0, -np.inf
    else:
        wrong_side, towards = np.where(x < 0, excess < 0, excess > 0), 0.0
    return np.where(wrong_side, np.nextafter(nearest, dtype.type(towards)), nearest)


CONVERSIONS: Table = {
    f"convert_{name}{width}{sat}{rounding}": partial(
        convert, dtype=dtype, saturate=bool(sat), rounding=rounding
    )
    for name, dtype in SCALARS.items()
    for width in ("", *VECTOR_WIDTHS)
    for sat in (("",) if dtype.startswith("f") else ("", "_sat"))
    for rounding in ROUNDINGS
}
