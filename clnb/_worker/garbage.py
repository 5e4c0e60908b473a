"""Find out which of a worker's objects have lost their owner."""

import queue
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

_GATHER_SECONDS = 0.02


class _Tie(weakref.ref[Any]):
    __slots__ = ("alarm", "identifier")
    alarm: weakref.ref[Any]
    identifier: int


class Garbage:
    """The callbacks are C functions: Python code in a finalizer could swallow a Stop.

    Until `close`, `flush` is called on a thread soon after an owner has gone, in case no request
    follows.
    """

    def __init__(self, flush: Callable[[], None]) -> None:
        self.waiting: list[_Tie | int] = []
        self._ties: dict[int, _Tie] = {}
        self._alarms: queue.SimpleQueue[object] = queue.SimpleQueue()
        threading.Thread(target=self._watch, args=[flush], daemon=True, name="clnb garbage").start()

    @property
    def has_owners(self) -> bool:
        return bool(self._ties)

    def owners(self) -> dict[int, Any]:
        found = {identifier: tie() for identifier, tie in self._ties.copy().items()}
        return {identifier: owner for identifier, owner in found.items() if owner is not None}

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

    def _watch(self, flush: Callable[[], None]) -> None:
        while self._alarms.get() is not None:
            time.sleep(_GATHER_SECONDS)
            if None in [self._alarms.get() for _ in range(self._alarms.qsize())]:
                return
            flush()
