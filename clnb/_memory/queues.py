"""`with clnb.queue():` sends launches and copies without waiting for them."""

import itertools
import threading
import weakref
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass

from .._base import stop
from .._devices.backlog import Backlog
from .._devices.device import sessions
from .._devices.unseen_failures import raise_unseen
from .._devices.work import MARKER, BacklogEntry
from .._worker.client import Owner
from .._worker.queue_progress import SLOTS

_numbers = itertools.count(1)
# Not a WeakValueDictionary, whose callback is Python code and so could swallow a Stop.
_slot_owners: "dict[int, weakref.ref[Queue]]" = {}
_choosing = threading.Lock()
_STOPPED = "Stopped while waiting for a queue."

# The grader hears of each mark, by its queue's number, and gives what to call at a wait for it.
on_mark: ContextVar[Callable[[int], Callable[[], None]]] = ContextVar(
    "clnb marks", default=lambda number: lambda: None
)


@dataclass(frozen=True, slots=True)
class EnteredQueue:
    queue: "Queue"  # which keeps its slot for as long as it lives
    number: int
    slot: int
    outer: "EnteredQueue | None"


current_queue: ContextVar[EnteredQueue | None] = ContextVar("clnb queue", default=None)


class Marker:
    """A point in a queue: all that was queued before `mark()`."""

    def __init__(self, queue: "Queue", serials: dict[Backlog, int]) -> None:
        self._queue, self._serials = queue, serials
        self._on_wait = on_mark.get()(queue._number)

    @property
    def done(self) -> bool:
        """Whether that work has ended. It never waits; `wait()` tells whether it ended well."""
        slot = self._queue._slot
        return all(backlog.has_finished(slot, serial) for backlog, serial in self._serials.items())

    @stop.shown_as(_STOPPED)
    def wait(self) -> None:
        """Wait for that work, and for nothing that was queued later."""
        for session in sessions():
            if session.backlog in self._serials:
                session.finish(self._queue._slot, self._serials[session.backlog])
        raise_unseen(queues=[self._queue._number])
        self._on_wait()

    def __repr__(self) -> str:
        return f"Marker(done={self.done})"


class Queue:
    """Inside `with q:`, launches, copies and fills on device memory do not wait."""

    def __init__(self) -> None:
        with _choosing:
            self._number = next(_numbers)
            for slot in range(1, SLOTS):
                if slot not in _slot_owners or _slot_owners[slot]() is None:
                    self._slot, _slot_owners[slot] = slot, weakref.ref(self)
                    break
            else:
                self._slot = 1 + self._number % (SLOTS - 1)  # sharing only costs overlap

    def __enter__(self) -> "Queue":
        current_queue.set(EnteredQueue(self, self._number, self._slot, current_queue.get()))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if innermost := current_queue.get():
            current_queue.set(innermost.outer)
        for session in sessions():
            if isinstance(error, KeyboardInterrupt):
                if sentence := session.stop_queues():
                    vars(error).pop("_render_traceback_", None)
                    stop.explained(error, sentence)
            else:
                session.send_queued()

    @stop.shown_as(_STOPPED)
    def finish(self) -> None:
        """Wait for all of this queue's work."""
        for session in sessions():
            session.finish(self._slot)
        raise_unseen(queues=[self._number])
        on_mark.get()(self._number)()

    @stop.shown_as(_STOPPED)
    def mark(self) -> Marker:
        """A marker for the work that has been queued so far."""
        serials = {}
        for session in sessions():
            if session.has_queued_work:
                with session.turn():
                    if backlog := session.backlog:
                        backlog.make_room()
                        backlog.add(BacklogEntry(MARKER, self._number, self._slot))
                        backlog.send()
                        serials[backlog] = backlog.serial
        return Marker(self, serials)

    def __repr__(self) -> str:
        return f"Queue({self._number})"


def queue() -> Queue:
    """A new queue. Use it as `with clnb.queue() as q:`, and wait for it with `q.finish()`."""
    return Queue()


def finish_all(arrays: Iterable[Owner] = ()) -> None:
    """Wait for every queue, on every device. Raises a failure of this thread or of `arrays`."""
    for session in sessions():
        session.finish()
    raise_unseen(arrays, all_own=True)
