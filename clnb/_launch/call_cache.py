"""Remember the last few prepared launches, so that a loop does not bind the same arrays again."""

import functools
import weakref
from collections.abc import Hashable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .._building.builds import BuiltKernel
from .._memory.device_array import DeviceArray
from .launch import PreparedLaunch

Sizes = tuple[Any, Any, Any]  # global_size, local_size and global_offset, as they were passed
_MOST_CALLS = 64
_WHOLE = frozenset([int, np.int32, np.int64, np.uint32, np.uint64])


class _CachedCall(NamedTuple):
    prepared: PreparedLaunch
    has_ones: bool  # or zeros, among its sizes. True is equal to 1, but is no size
    arrays: list[weakref.ref[DeviceArray]]  # each takes the entry along when it goes


_calls: dict[Hashable, _CachedCall] = {}


def recall(kernel: BuiltKernel, values: tuple[Any, ...], sizes: Sizes) -> PreparedLaunch | None:
    try:
        cached = _calls.get(_key(kernel, values, sizes))
    except (TypeError, ValueError):  # such as a size that is a list or an array
        return None
    if cached is None or (cached.has_ones and not _are_whole(sizes)):
        return None
    return cached.prepared


def remember(prepared: PreparedLaunch, values: tuple[Any, ...], sizes: Sizes) -> None:
    if _are_whole(sizes) and all(argument.can_repeat for argument in prepared.arguments):
        if len(_calls) >= _MOST_CALLS:
            _calls.clear()
        key = _key(prepared.kernel, values, sizes)
        drop = functools.partial(_calls.pop, key)  # in C, where it cannot swallow a Stop
        arrays = [weakref.ref(value, drop) for value in values if type(value) is DeviceArray]
        _calls[key] = _CachedCall(prepared, any(n in (0, 1) for n in _numbers(sizes)), arrays)


def _key(kernel: BuiltKernel, values: tuple[Any, ...], sizes: Sizes) -> Hashable:
    """Arrays count by their ids, local memory by its length, and scalars not at all."""
    arrays, local = compress(values, kernel.takes_memory), compress(values, kernel.takes_local)
    return kernel, sizes, *map(id, arrays), *local


def _numbers(sizes: Sizes) -> list[Any]:
    return [n for size in sizes for n in (size if type(size) is tuple else [size]) if n is not None]


def _are_whole(sizes: Sizes) -> bool:
    return _WHOLE.issuperset(map(type, _numbers(sizes)))
