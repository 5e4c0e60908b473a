"""Remember the last few calls, so that a loop does not bind the same values again."""

import functools
import weakref
from typing import Any, NamedTuple

import numpy as np

from .._memory.device_array import DeviceArray
from .arguments.argument import Argument, Local, Plain
from .arguments.device_arrays import DeviceArgument
from .geometry import Geometry

Prepared = tuple[tuple[Argument, ...], Geometry]
_CALLS = 16
_UNCHANGING = (DeviceArray, Local, int, float, np.number, type(None))


class _Entry(NamedTuple):
    arguments: list[Argument]  # without their arrays, which must be free to go
    arrays: list[int]  # which arguments those are
    geometry: Geometry
    # The other values, so that no id can be used again. An array that goes takes the entry along.
    held: list[Any]


_known: dict[tuple[int, ...], _Entry] = {}  # by the identity of each value


def recall(call: tuple[Any, ...]) -> Prepared | None:
    entry = _known.get(tuple(map(id, call)))
    if entry is None:
        return None
    arguments = entry.arguments.copy()
    first = len(call) - len(arguments)
    for place in entry.arrays:
        arguments[place] = arguments[place].with_value(call[first + place])
    return tuple(arguments), entry.geometry


def remember(call: tuple[Any, ...], prepared: Prepared) -> None:
    """`call` is the kernel, the device, the sizes, and then one value for each parameter."""
    arguments, geometry = prepared
    if not all(type(argument) in (Plain, DeviceArgument) for argument in arguments):
        return
    if not all(map(_cannot_change, call[2:])):
        return
    if len(_known) >= _CALLS:
        _known.clear()
    key = tuple(map(id, call))
    drop = functools.partial(_known.pop, key)  # in C, where it cannot swallow a Stop
    arrays = [n for n, argument in enumerate(arguments) if type(argument.value) is DeviceArray]
    _known[key] = _Entry(
        [a.with_value(None) if n in arrays else a for n, a in enumerate(arguments)],
        arrays,
        geometry,
        [weakref.ref(value, drop) if type(value) is DeviceArray else value for value in call],
    )


def _cannot_change(value: Any) -> bool:
    return (
        all(map(_cannot_change, value)) if type(value) is tuple else isinstance(value, _UNCHANGING)
    )
