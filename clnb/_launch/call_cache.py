"""Remember the last few calls, so that a loop does not bind the same values again."""

import functools
import weakref
from typing import Any

import numpy as np

from .._memory.allocation import Allocation
from .._memory.buffers import View
from .._memory.device_array import DeviceArray, view_of
from .._memory.transfers import Job
from .._worker.messages import KernelArgument
from .arguments.argument import Argument, Local, Plain
from .arguments.device_arrays import DeviceArgument
from .geometry import Geometry

Prepared = tuple[tuple[Argument, ...], Geometry]
_CALLS = 16
_UNCHANGING = (DeviceArray, Local, int, float, np.number, type(None))


class _WeakValue:
    """An argument that leaves its array free to go. During a call, the caller holds that."""

    def __init__(self, argument: Argument) -> None:
        strong = ("value", "view", "allocations", "_stand_in")
        vars(self).update({k: v for k, v in vars(argument).items() if k not in strong})
        self._value = weakref.ref(argument.value)

    @property
    def value(self) -> Any:
        return self._value()


class _WeakAlias(_WeakValue, Plain):
    pass


class _WeakArray(_WeakValue, DeviceArgument):  # type: ignore[override]
    def __init__(self, argument: DeviceArgument) -> None:
        super().__init__(argument)
        self._storage: Any = weakref.ref(argument.view.storage)
        self._sent_to: object = None
        self._sent: Any = None  # the last message, which holds while the array stays put

    @property
    def view(self) -> View:  # type: ignore[override]
        return view_of(self.value)

    @property
    def allocations(self) -> tuple[Allocation, ...]:  # type: ignore[override]
        return (self._storage(),)

    def send(self, job: Job) -> KernelArgument:
        if self._sent_to is job.worker and self._storage().is_in(job.worker, self._sent.identifier):
            return self._sent
        self._sent_to = None
        self._sent = message = super().send(job)
        if self.nbytes and self._stand_in is None:
            self._sent_to = job.worker
        return message


# By the identity of each value. The entry holds the values, so that no id can be used again, but
# for the arrays: one that goes takes the entry along.
_known: dict[tuple[int, ...], tuple[Prepared, list[Any]]] = {}


def recall(call: tuple[Any, ...]) -> Prepared | None:
    entry = _known.get(tuple(map(id, call)))
    return entry[0] if entry else None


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
    held = [weakref.ref(value, drop) if type(value) is DeviceArray else value for value in call]
    _known[key] = (tuple(map(_weakened, arguments)), geometry), held


def _weakened(argument: Argument) -> Argument:
    if isinstance(argument, DeviceArgument):
        return _WeakArray(argument)
    return _WeakAlias(argument) if isinstance(argument.value, DeviceArray) else argument


def _cannot_change(value: Any) -> bool:
    return (
        all(map(_cannot_change, value)) if type(value) is tuple else isinstance(value, _UNCHANGING)
    )
