"""vload and vstore, for vectors and for halves."""

from functools import partial

import numpy as np

from ..._base.scalars import SCALARS, VECTOR_WIDTHS
from ..values import Value, either, join
from .arrays import Array
from .call import Builtin, Call
from .conversions import ROUNDINGS, convert


def _place(
    call: Call, width: int, aligned: bool, offset: Array, pointer: Array
) -> tuple[Array, np.dtype, int]:
    """The address, the type in memory, and the alignment that the address must have."""
    call.report_unset(either(*call.unset[-2:]), "index")
    dtype = np.dtype(SCALARS[call.parameters[-1].name])
    step = dtype.itemsize * (4 if aligned and width == 3 else width)
    return pointer + offset.astype(np.int64) * step, dtype, step if aligned else dtype.itemsize


def _load(width: int, aligned: bool, call: Call, offset: Array, pointer: Array) -> Value:
    address, dtype, align = _place(call, width, aligned, offset, pointer)
    value, origins = call.load(address, dtype, width, align)
    return join(value.astype(np.float32) if "half" in call.name else value, origins)


def _store(
    width: int,
    aligned: bool,
    rounding: str,
    call: Call,
    value: Array,
    offset: Array,
    pointer: Array,
) -> None:
    address, dtype, align = _place(call, width, aligned, offset, pointer)
    call.store(address, convert(value, dtype, rounding=rounding), call.unset[0], align)


def _table() -> dict[str, Builtin]:
    functions = {}
    for width in (1, *VECTOR_WIDTHS):
        n = width if width > 1 else ""
        if n:
            functions[f"vload{n}"] = partial(_load, width, False)
            functions[f"vstore{n}"] = partial(_store, width, False, "")
        for a in ("", "a") if n else ("",):
            functions[f"vload{a}_half{n}"] = partial(_load, width, bool(a))
            for rounding in ROUNDINGS:
                functions[f"vstore{a}_half{n}{rounding}"] = partial(
                    _store, width, bool(a), rounding
                )
    return {name: Builtin(function, takes_unset=True) for name, function in functions.items()}


VECTOR_MEMORY = _table()
