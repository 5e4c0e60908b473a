"""`with clnb.queue():` sends launches and copies without waiting for them."""

import itertools
import threading
import weakref
from collections.abc import Callable
from contextvars import ContextVar

from .._base import stop
from .._base.errors import Error
from .._devices.backlog import MARKER, Backlog
from .._devices.device import sessions
from .._worker.board import SLOTS

_numbers = itertools.count(1)
_slots: "weakref.WeakValueDictionary[int, Queue]" = weakref.WeakValueDictionary()
_choosing = threading.Lock()
_STOPPED = "Stopped while waiting for a queue."

# The grader hears of each mark, by its queue's number, and gives what to call at a wait for it.
on_mark: ContextVar[Callable[[int], Callable[[], None]]] = ContextVar(
    "clnb marks", default=lambda number: lambda: None
)


class Marker:
    """A point in a queue: all that was queued before `mark()`."""

    def __init__(self, queue: "Queue", points: list[tuple[Backlog, int]]) -> None:
        self._queue, self._points = queue, points
        self._on_wait = on_mark.get()(number_of(queue))

    @property
    def done(self) -> bool:
        """Whether that work has ended. It never waits; `wait()` tells whether it ended well."""
        slot = slot_of(self._queue)
        return all(backlog.has_finished(slot, serial) for backlog, serial in self._points)

    @stop.shown_as(_STOPPED)
    def wait(self) -> None:
        """Wait for that work, and for nothing that was queued later."""
        serials = dict(self._points)
        for session in sessions():
            if session.backlog in serials:
                session.finish(slot_of(self._queue), serials[session.backlog])
        self._on_wait()

    def __repr__(self) -> str:
        return f"Marker(done={self.done})"


class Queue:
    """Inside `with q:`, launches, copies and fills on device memory do not wait."""

    def __init__(self) -> None:
        with _choosing:
            self._number = next(_numbers)
            free = (slot for slot in range(1, SLOTS) if slot not in _slots)
            self._slot = next(free, 1 + self._number % (SLOTS - 1))  # sharing only costs overlap
            _slots.setdefault(self._slot, self)

    def __enter__(self) -> "Queue":
        entered.set((self, self._slot, self._number, entered.get()))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if innermost := entered.get():
            entered.set(innermost[-1])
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
        on_mark.get()(self._number)()

    @stop.shown_as(_STOPPED)
    def mark(self) -> Marker:
        """A marker for the work that has been queued so far."""
        points = []
        for session in sessions():
            if session.backlog and session.backlog.busy:
                with session.turn():
                    if backlog := session.backlog:
                        backlog.make_room()
                        backlog.add(self._slot, MARKER)
                        backlog.send()
                        points.append((backlog, backlog.serial))
        return Marker(self, points)

    def __repr__(self) -> str:
        return f"Queue({self._number})"


# The innermost queue of this thread, its slot, its number, and the same for the one around it.
Entered = tuple[Queue, int, int, "Entered | None"]
entered: ContextVar[Entered | None] = ContextVar("clnb queue", default=None)


def queue() -> Queue:
    """A new queue. Use it as `with clnb.queue() as q:`, and wait for it with `q.finish()`."""
    return Queue()


def slot_of(queue: Queue) -> int:
    return queue._slot


def number_of(queue: Queue) -> int:
    return queue._number


def finish_all() -> None:
    """Wait for every queue, on every device."""
    errors = []
    for session in sessions():
        try:
            session.finish()
        except Error as error:
            errors.append(error)
    if errors:
        for other in errors[1:]:
            errors[0].add_note(str(other))
        raise errors[0]
