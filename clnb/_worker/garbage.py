"""Find out which of a worker's objects have lost their owner."""

import queue
import threading
import time
import weakref
from collections.abc import Callable

_GATHER_SECONDS = 0.02


class _Tie(weakref.ref[object]):
    __slots__ = ("alarm", "identifier")
    alarm: weakref.ref[object]
    identifier: int


class Garbage:
    """The callbacks are C functions: Python code in a finalizer could swallow a Stop.

    `flush` is called on a thread soon after an owner has gone, in case no request follows.
    """

    def __init__(self, flush: Callable[[], None]) -> None:
        self.waiting: list[_Tie | int] = []
        self._ties: dict[int, _Tie] = {}
        self._alarms: queue.SimpleQueue[object] = queue.SimpleQueue()
        arguments = self._alarms, weakref.WeakMethod(flush)
        threading.Thread(target=_watch, args=arguments, daemon=True, name="clnb garbage").start()

    @property
    def has_owners(self) -> bool:
        return any(tie() is not None for tie in self._ties.copy().values())

    def tie(self, identifier: int, owner: object) -> None:
        tie = self._ties[identifier] = _Tie(owner, self.waiting.append)
        tie.identifier, tie.alarm = identifier, weakref.ref(owner, self._alarms.put)

    def add(self, identifier: int) -> None:
        self._ties.pop(identifier, None)
        self.waiting.append(identifier)
        self._alarms.put(identifier)

    def take(self) -> list[int]:
        gone = [self.waiting.pop() for _ in range(len(self.waiting))]
        identifiers = [item if isinstance(item, int) else item.identifier for item in gone]
        for identifier in identifiers:
            self._ties.pop(identifier, None)
        return identifiers

    def close(self) -> None:
        self._alarms.put(None)


def _watch(
    alarms: "queue.SimpleQueue[object]", flush: "weakref.WeakMethod[Callable[[], None]]"
) -> None:
    while alarms.get() is not None:
        time.sleep(_GATHER_SECONDS)
        if None in [alarms.get() for _ in range(alarms.qsize())]:
            return
        if method := flush():
            method()
        del method
