"""Remember the last few tiny calls, so that a loop does not bind the same values again."""

from typing import Any

import numpy as np

from .._memory.device_array import DeviceArray
from .arguments.argument import Argument, Local
from .geometry import Geometry

Prepared = tuple[tuple[Argument, ...], Geometry]
_CALLS = 16
_MOST_BYTES = 1 << 20  # a remembered call keeps its arrays alive
_UNCHANGING = (DeviceArray, Local, int, float, np.number, type(None))
# By the identity of each value. The entry holds the values, so that no id can be used again.
_known: dict[tuple[int, ...], tuple[Prepared, tuple[Any, ...]]] = {}


def recall(call: tuple[Any, ...]) -> Prepared | None:
    entry = _known.get(tuple(map(id, call)))
    return entry[0] if entry else None


def remember(call: tuple[Any, ...], prepared: Prepared) -> None:
    """`call` is the kernel, the device, and then everything that was passed."""
    held = sum(allocation.nbytes for argument in prepared[0] for allocation in argument.allocations)
    if held <= _MOST_BYTES and all(map(_cannot_change, call[2:])):
        if len(_known) >= _CALLS:
            _known.clear()
        _known[tuple(map(id, call))] = prepared, call


def _cannot_change(value: Any) -> bool:
    return (
        all(map(_cannot_change, value)) if type(value) is tuple else isinstance(value, _UNCHANGING)
    )
