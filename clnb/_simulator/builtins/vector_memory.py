"""vload and vstore, for vectors and for halves."""

from functools import partial

import numpy as np

from ..._base.scalars import SCALARS, VECTOR_WIDTHS
from ..values import Value, components, either, join
from .arrays import Array
from .call import Builtin, Call
from .conversions import ROUNDINGS, convert


def _place(call: Call, width: int, offset: Array, pointer: Array) -> tuple[Array, np.dtype, int]:
    """The address, the type in memory, and the alignment that the address must have."""
    call.report_unset(either(*call.unset[-2:]), "index")
    dtype, aligned = np.dtype(SCALARS[call.parameters[-1].name]), "a_half" in call.name
    step = dtype.itemsize * (4 if aligned and width == 3 else width)
    return pointer + offset.astype(np.int64) * step, dtype, step if aligned else dtype.itemsize


def _load(call: Call, offset: Array, pointer: Array) -> Value:
    width = components(call.site.instruction.type) or 1
    address, dtype, align = _place(call, width, offset, pointer)
    value, origins = call.load(address, dtype, width, align)
    return join(value.astype(np.float32) if "half" in call.name else value, origins)


def _store(rounding: str, call: Call, value: Array, offset: Array, pointer: Array) -> None:
    address, dtype, align = _place(call, call.parameters[0].count, offset, pointer)
    call.store(address, convert(value, dtype, rounding=rounding), call.unset[0], align)


# What can follow "vload" or "vstore" in a name.
_FORMS = ["_half", *(f"{kind}{n}" for kind in ("", "_half", "a_half") for n in VECTOR_WIDTHS)]

VECTOR_MEMORY = {f"vload{form}": Builtin(_load, takes_unset=True) for form in _FORMS} | {
    f"vstore{form}{rounding}": Builtin(partial(_store, rounding), takes_unset=True)
    for form in _FORMS
    for rounding in (ROUNDINGS if "half" in form else [""])
}
