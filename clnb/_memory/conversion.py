"""Which numbers may become which: nothing is truncated or wrapped without a word."""

from typing import Any

import numpy as np

from .._base.errors import ArgumentError


def range_text(dtype: np.dtype) -> str:
    if dtype.kind == "f":
        return f"numbers up to ±{float(np.finfo(dtype).max):.3g}"
    low, high = bounds(dtype)
    return f"whole numbers from {low} to {high}"


def bounds(dtype: np.dtype) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def first_misfit(values: np.ndarray, dtype: np.dtype) -> tuple[str, Any] | None:
    """The index, as one would type it, and the value of an element that `dtype` cannot hold."""
    if not values.size or np.can_cast(values.dtype, dtype):
        return None
    if dtype.kind in "fc":
        with np.errstate(over="ignore"):
            outside = np.isinf(values.astype(dtype))
        if outside.any():
            outside &= np.isfinite(values)
    else:
        low, high = bounds(dtype)
        if low <= int(values.min()) and int(values.max()) <= high:
            return None
        outside = (values < low) | (values > high)
    if not outside.any():
        return None
    index = np.unravel_index(np.argmax(outside), values.shape)
    return (f"[{', '.join(map(str, index))}]" if index else ""), values[index]


def require_convertible(values: np.ndarray, dtype: np.dtype, name: str, target: str) -> None:
    """`name` is what the learner calls the values, and `target` where they are going."""
    allowed = {"b": "biu", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}.get(dtype.kind, "")
    if values.dtype.kind not in allowed:
        cure = f" Convert it yourself with .astype(np.{dtype}) if that is what you mean."
        if values.dtype.kind == "c":
            cure = " Use a vector of two, such as float2, for complex numbers."
        elif values.dtype.kind != "f":
            cure = " It must hold numbers, each of at most 64 bits."
        raise ArgumentError(f"{name} holds {values.dtype}, which does not suit {target}.{cure}")
    if misfit := first_misfit(values, dtype):
        raise ArgumentError(
            f"{name}{misfit[0]} is {misfit[1]}, but {target} takes {range_text(dtype)}."
        )


def require_unmasked(values: Any, name: str) -> None:
    if type(values) is np.ndarray or not isinstance(values, np.ma.MaskedArray):
        return
    if True in np.ma.getmask(values).tobytes():  # records have a mask for each field
        raise ArgumentError(
            f"{name} has masked elements, but a device knows nothing of masks, and would use the "
            "numbers under them. Use its .filled(0), or pass its .data and its .mask as two arrays."
        )
