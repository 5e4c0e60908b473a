"""Which launches of a kernel the automatic check looks at, so that a loop hardly feels it.

It looks at the first, and at any that has other sizes, shapes or integers than those it has seen.
Those later looks are paid for by the time that passes. A few are free: those where a launch is for
the first time longer than one of its arrays.
"""

import contextlib
import time
import weakref
from collections.abc import Hashable, Iterator
from itertools import compress

from .._building.builds import BuiltKernel
from .launch import Launch

_SHARE = 0.0025  # of the time
_SAVED_SECONDS = 2.0  # of the time that has passed, no more than this pays for looks
_FREE_LOOKS = 8
_POSTPONED_SECONDS = 0.01
_MOST_SEEN = 256


class CheckSchedule:
    def __init__(self) -> None:
        self.is_urgent = True  # no launch was looked at yet
        self.told: set[object] = set()  # what the learner has heard of
        self._due_at = 0.0
        self._seen: set[Hashable] = set()
        self._refused: set[Hashable] = set()  # these are looked at every time
        self._patterns: set[Hashable] = set()

    def insists_on(self, launch: Launch) -> bool:
        return self.is_urgent or bool(self._refused and _signature(launch) in self._refused)

    def wants(self, launch: Launch) -> bool:
        if time.perf_counter() >= self._due_at:
            return _signature(launch) not in self._seen
        return len(self._patterns) <= _FREE_LOOKS and launch.prepared.outgrown not in self._patterns

    def looked_at(self, launch: Launch) -> None:
        if len(self._seen) >= _MOST_SEEN:
            self._seen.clear()
        self._seen.add(signature := _signature(launch))
        self._refused.discard(signature)
        if len(self._patterns) <= _FREE_LOOKS:
            self._patterns.add(launch.prepared.outgrown)
        self.is_urgent = False

    def refused(self, launch: Launch) -> None:
        """The next launch may be an attempt at a cure, so it is as a first one."""
        self._refused.add(_signature(launch))
        self.is_urgent = True

    def postpone(self) -> None:
        self._due_at = max(self._due_at, time.perf_counter() + _POSTPONED_SECONDS)

    @contextlib.contextmanager
    def charged(self) -> Iterator[None]:
        """The time in the block puts off the next look, unless this one is urgent."""
        free, start = self.is_urgent, time.perf_counter()
        yield
        if not free:
            cost = time.perf_counter() - start
            self._due_at = max(self._due_at, start - _SAVED_SECONDS) + cost / _SHARE


# Not a WeakKeyDictionary, whose callback is Python code and so could swallow a Stop.
_schedules: dict[weakref.ref[BuiltKernel], CheckSchedule] = {}


def schedule_of(kernel: BuiltKernel) -> CheckSchedule:
    found = _schedules.get(weakref.ref(kernel))
    return found or _schedules.setdefault(weakref.ref(kernel, _schedules.pop), CheckSchedule())


def _signature(launch: Launch) -> Hashable:
    prepared = launch.prepared
    return prepared.outline, *compress(launch.scalars, prepared.are_integers)
