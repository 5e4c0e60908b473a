"""Line up a NumPy array with the device's layout of a type, one field or lane at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.errors import ArgumentError
from ..._base.words import listed
from ..._building.c_types import VOID, CType

Pick = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Pair:
    """`theirs` is a view of the learner's array, and `pick(elements)` the same numbers in ours."""

    name: str
    theirs: np.ndarray
    dtype: np.dtype
    pick: Pick


def element_shape(
    shape: tuple[int, ...], dtype: np.dtype, ctype: CType, name: str
) -> tuple[int, ...]:
    """An array's shape, counted in elements of `ctype`."""
    if ctype.lanes == 1 or dtype.names or (dtype.kind == "c" and ctype.lanes == 2):
        return shape
    if shape and shape[-1] in (ctype.lanes, ctype.stored_lanes):
        return shape[:-1]
    if ctype.lanes == ctype.stored_lanes and shape:
        if shape[-1] % ctype.lanes == 0:
            return (*shape[:-1], shape[-1] // ctype.lanes)
        if math.prod(shape) % ctype.lanes == 0:
            return (math.prod(shape) // ctype.lanes,)
    if 0 in shape:
        return (0,)
    raise ArgumentError(
        f"{name} has shape {shape}, but each {ctype.name} takes {ctype.lanes} numbers. "
        f"Give it the shape (n, {ctype.lanes})."
    )


def pairs(theirs: np.ndarray, ctype: CType, name: str, pick: Pick = lambda x: x) -> list[Pair]:
    """`pick` leads from the outermost array of elements to those of `ctype`."""
    if ctype.fields:
        return _struct_pairs(theirs, ctype, name, pick)
    if ctype.base is None:
        return [_bytes_pair(theirs, ctype, name, pick)]
    if ctype.lanes == 1:
        return [Pair(name, theirs, ctype.base, pick)]
    if theirs.dtype.names:  # one of pyopencl.cltypes' vectors
        lanes = [theirs[lane] for lane in theirs.dtype.names]
        if len(lanes) not in (ctype.lanes, ctype.stored_lanes) or lanes[0].shape != theirs.shape:
            raise ArgumentError(
                f"{name} has the fields {listed(theirs.dtype.names)}, but each {ctype.name} "
                f"takes {ctype.lanes} numbers."
            )
    elif theirs.dtype.kind == "c" and ctype.lanes == 2:
        lanes = [theirs.real, theirs.imag]
    elif ctype.lanes != ctype.stored_lanes and theirs.shape[-1:] == (ctype.lanes,):
        return [Pair(name, theirs, ctype.base, lambda x: pick(x)[..., : ctype.lanes])]
    else:
        return [Pair(name, theirs, ctype.base, lambda x: pick(x).reshape(theirs.shape))]
    return [Pair(name, lane, ctype.base, _then(pick, (..., n))) for n, lane in enumerate(lanes)]


def _then(pick: Pick, key: Any) -> Pick:
    return lambda elements: pick(elements)[key]


def _struct_pairs(theirs: np.ndarray, ctype: CType, name: str, pick: Pick) -> list[Pair]:
    names = theirs.dtype.names or ()
    present = [field for field in ctype.fields if field.name in names]
    missing = [field.name for field in ctype.fields if field.name not in names]
    if not present or (missing and not ctype.is_union):
        has = f"has no field {listed(missing, 'or')}" if names else f"holds plain {theirs.dtype}"
        fields = [(f.name, *_spelling(f.type.dtype, f.dimensions)) for f in ctype.fields]
        raise ArgumentError(
            f"{name} {has}, but {ctype.name} has {listed(f.name for f in ctype.fields)}. "
            f"Make it with np.zeros(n, dtype={fields})."
        )
    found = []
    for field in present:
        column, label = theirs[field.name], f"{name}[{field.name!r}]"
        shape = element_shape(column.shape[theirs.ndim :], column.dtype, field.type, label)
        if shape != field.dimensions:
            wanted = field.dimensions + field.type.dtype.shape
            raise ArgumentError(
                f"The field {field.name} of {name} has shape {column.shape[theirs.ndim :]}, "
                f"but in {ctype.name} it has shape {wanted}."
            )
        found += pairs(column, field.type, label, _then(pick, field.name))
    return found


def _spelling(dtype: np.dtype, dimensions: tuple[int, ...]) -> tuple[object, ...]:
    base, shape = dtype.base, dimensions + dtype.shape
    inner = [(n, *_spelling(base[n], ())) for n in base.names] if base.names else base.name
    return (inner, shape) if shape else (inner,)


def _bytes_pair(theirs: np.ndarray, ctype: CType, name: str, pick: Pick) -> Pair:
    unfit = theirs.dtype.hasobject or (ctype is not VOID and theirs.itemsize != ctype.size)
    if unfit:
        raise ArgumentError(
            f"{name} has elements of {theirs.itemsize} bytes ({theirs.dtype}), but {ctype.name} "
            f"takes {ctype.size}. Its fields could not be read from the source, so they cannot be "
            "repacked: write them out without macros, or give the dtype the device's offsets."
        )
    return Pair(name, theirs, theirs.dtype, lambda x: pick(x).view(theirs.dtype))


def has_device_layout(shape: tuple[int, ...], dtype: np.dtype, ctype: CType) -> bool:
    """Whether a dense array of this shape and dtype is, byte for byte, an array of `ctype`."""
    if ctype.fields:
        theirs: Any = dtype.fields or {}
        return dtype.itemsize == ctype.size and all(
            field.name in theirs
            and theirs[field.name][1] == field.offset
            and _field_matches(theirs[field.name][0], field.type, field.dimensions)
            for field in ctype.fields
        )
    if ctype.base is None:
        return ctype is VOID or dtype.itemsize == ctype.size
    if ctype.lanes > 1 and dtype.names:
        return dtype.itemsize == ctype.size and all(dtype[n] == ctype.base for n in dtype.names)
    if ctype.lanes == 2 and dtype.kind == "c":
        return ctype.base.kind == "f" and dtype.itemsize == ctype.size
    padded = ctype.lanes == ctype.stored_lanes or shape[-1:] == (ctype.stored_lanes,)
    return padded and (dtype == ctype.base or (dtype.kind == "b" and ctype.base.itemsize == 1))


def _field_matches(dtype: np.dtype, ctype: CType, dimensions: tuple[int, ...]) -> bool:
    if not dimensions and ctype.base is not None and dtype == (ctype.base, (ctype.lanes,)):
        return True  # a float3's padding lies between the fields
    whole = dtype.itemsize == math.prod(dimensions) * ctype.size
    return whole and has_device_layout(dtype.shape, dtype.base, ctype)
