"""What arrays held before a function ran, so that it can run again from the same start."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.errors import DeviceError
from .._devices.staging import copy_array
from .._launch.launch import Launch
from .._launch.listeners import Listener, unobserved
from .._memory.events import Event
from .variables import Variable, reachable
from .weak_arrays import Array, all_of, handle_of, owner_of, storage_of

_REACHABLE_BYTES = 1 << 30


@dataclass
class _Saved:
    find: Callable[[], Any]
    on_host: np.ndarray | None = None
    on_device: Any = None
    passed: bool = False  # the function names it, or a kernel has taken it
    early: bool = False  # it was saved before the function began
    changes: bool = False  # it has to be restored before every call


class Snapshot(Listener):
    """Saves the arrays that a function names, and any other just before a launch first takes it.

    A durable snapshot keeps device memory on the host too, where a crash cannot reach it.
    """

    def __init__(self, durable: bool = False) -> None:
        self._durable = durable
        self._saved: dict[Hashable, _Saved] = {}
        self._bytes_by_owner: Counter[int] = Counter()
        self._launching = False
        self._assigned = False
        self._variables: list[tuple[Variable, Any]] = []
        self._untouched: set[int] = set()  # restored, and not yet launched on
        self.drifting: set[str] = set()  # parameters whose arrays Python changed out of our sight

    def keep_reachable(self, fn: object) -> None:
        """Before the first call: Python may change an array, or swap two, ahead of any launch."""
        arrays, variables = reachable(fn)
        self._variables = [(variable, variable.get()) for variable in variables]
        room = _REACHABLE_BYTES
        for array in arrays:
            if isinstance(array, np.ndarray):
                usable, size = array.flags.writeable and not array.dtype.hasobject, array.nbytes
            else:
                usable, size = not storage_of(array).lost, storage_of(array).nbytes
            if usable and size <= room:
                room -= size
                saved = self.keep(array)
                saved.passed = saved.early = True

    def again(self) -> Snapshot:
        """A snapshot of what the changing arrays and the variables hold now."""
        later = Snapshot(self._durable)
        later._variables = [(variable, variable.get()) for variable, _ in self._variables]
        for saved in self._saved.values():
            if saved.changes and (array := saved.find()) is not None:
                later.keep(array).changes = True
        return later

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        for argument in launch.arguments:
            if isinstance(argument.value, Array):
                saved = self.keep(argument.value)
                if id(saved) in self._untouched and not saved.early:
                    self._untouched.discard(id(saved))
                    array = saved.find()
                    if isinstance(array, np.ndarray) and not same_bits(array, saved.on_host):
                        self.drifting.add(argument.parameter.name)
                saved.passed = True
                saved.changes |= argument.parameter.writable
        self._launching = True
        try:
            proceed()
        finally:
            self._launching = False

    def on_event(self, event: Event) -> None:
        self._assigned |= event.kind in ("upload", "copy") and not self._launching

    def keep(self, array: Array) -> _Saved:
        if not isinstance(array, np.ndarray):
            array = all_of(storage_of(array))
        elif self._bytes_by_owner[id(owner := owner_of(array))] >= owner.nbytes:
            array = owner  # views that shrink step by step would add up to many times the whole
        handle = handle_of(array)
        key = handle.owner, handle.place
        if key in self._saved and self._saved[key].find() is not None:  # ids are used again
            return self._saved[key]
        saved = _Saved(handle.find)
        if isinstance(array, np.ndarray):
            saved.on_host = np.array(array)
            self._bytes_by_owner[handle.owner] += array.nbytes
        else:
            with unobserved():
                saved.on_device = None if self._durable else _copy_if_room(array)
                saved.on_host = array.get() if saved.on_device is None else None
        self._saved.pop(key, None)
        self._saved[key] = saved
        return saved

    def settle(self) -> None:
        """After a call that was listened to: find the inputs that changed, as in `a[:] = b`.

        The others are left alone from now on, since restoring them would only disturb the caches.
        """
        for key, saved in list(self._saved.items()):
            array = saved.find()
            saved.changes |= saved.passed and not saved.early  # it may have changed before that
            if isinstance(array, np.ndarray):
                saved.changes = saved.changes or not same_bits(array, saved.on_host)
            else:
                saved.changes |= saved.passed and self._assigned
            if array is None or not (saved.changes or self._durable):
                del self._saved[key]
        self._bytes_by_owner.clear()
        self._assigned = False

    def restore(self) -> None:
        for variable, value in self._variables:
            variable.set(value)
        self._untouched = set(map(id, self._saved.values()))
        # Latest first: where views overlap, only the earliest copy is sure to be untouched.
        with unobserved():
            for saved in reversed(self._saved.values()):
                array = saved.find()
                if isinstance(array, np.ndarray):
                    if saved.changes and array.flags.writeable and saved.on_host is not None:
                        copy_array(array, saved.on_host)
                elif array is not None and (saved.changes or storage_of(array).lost):
                    _restore_device_memory(array, saved)


def same_bits(first: np.ndarray, second: Any) -> bool:
    """Unlike ==, true of NaN and itself."""
    if first.dtype.names:
        return all(same_bits(first[field], second[field]) for field in first.dtype.names)
    size = first.dtype.itemsize
    bits = f"u{size}" if size in (1, 2, 4, 8) else f"V{size}"
    return np.array_equal(first.view(bits), second.view(bits))


def _copy_if_room(array: Any) -> Any:
    try:
        return array.copy()
    except DeviceError:
        return None


def _restore_device_memory(array: Any, saved: _Saved) -> None:
    if saved.on_device is not None and not storage_of(saved.on_device).lost:
        array[...] = saved.on_device
    elif saved.on_host is not None:
        array[...] = saved.on_host
        saved.on_device = _copy_if_room(array) if saved.changes else None
