"""The commands that have been queued on a worker, from when they are made until they have ended."""

import contextlib
import functools
import linecache
import os
import queue
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any, NamedTuple

from .._base import stop
from .._base.errors import DeviceError, Error, is_library
from .._base.words import listed
from .._worker import board, shared_memory
from .._worker.client import Worker, WorkerEnded
from .._worker.messages import Await, DriverFailure, Enqueue, Span
from .error_codes import explain

# A message costs more than a command, so a fast loop sends several together.
_BATCH, _BATCH_SECONDS = 64, 300e-6
_TAIL_SECONDS = 0.002
_MOST_BYTES = 256 << 20  # of staging memory and new arrays that only queued commands may hold
_MOST_SHOWN = 5
_is_library = functools.lru_cache(4096)(is_library)


class Work:
    """What a command does. The commands of a loop share one."""

    limit: float | None = None  # seconds

    def __init__(self, name: str, template: bytes) -> None:
        self.name, self.template = name, template

    def error(self, worker: Worker, cause: Any, entry: "Entry", who: str) -> Error:
        """`who` names all the suspects. It ends the worker, if that cannot be trusted."""
        worker.kill(f"{who} failed")
        reason = explain(cause) if isinstance(cause, DriverFailure) else f"{cause}."
        return DeviceError(f"The driver failed in {who}: {reason}")


MARKER = Work("a marker", b"")


class Entry(NamedTuple):
    serial: int
    slot: int
    work: Work
    scalars: Sequence[bytes]
    filename: str
    line: int
    report: Callable[[Span, bool], None] | None  # is told the times, and whether it crashed
    nbytes: int


class Backlog:
    """All methods but `has_finished` need the session's lock, and all but `add` need Stop held."""

    def __init__(self, worker: Worker, lock: Any, wait: Callable[[int, str], Any]) -> None:
        """`wait` gives the reply to a request, and ends the work of that name on Stop."""
        self.worker, self.lock, self._wait_for_reply = worker, lock, wait
        capacity = shared_memory.capacity_for(board.BYTES)
        self._board = board.Board(worker.share(capacity, is_board=True)[1])
        self.entries: deque[Entry] = deque()
        self.serial = 0
        # Each with its values: an array must not be freed before its command has been sent.
        self._unsent: list[tuple[Entry, object]] = []
        self._sent_at = self._reported_to = 0.0
        self._nbytes = 0
        self.new_bytes = 0  # taken since the last command, and counted with the next
        self._watched = False
        self._alarms: queue.SimpleQueue[bool] = queue.SimpleQueue()
        weakref.finalize(self, self._alarms.put, False)
        arguments = self._alarms, weakref.WeakMethod(self._send_tail)
        threading.Thread(target=_watch, args=arguments, daemon=True, name="clnb queues").start()

    @property
    def busy(self) -> bool:
        return bool(self.entries or self._unsent)

    @property
    def full(self) -> bool:
        oldest = self.entries[0].serial if self.entries else self.serial
        return self.serial - oldest >= board.MOST_COMMANDS or self._nbytes > _MOST_BYTES

    def add(
        self,
        slot: int,
        work: Work,
        scalars: Sequence[bytes] = (),
        report: Callable[[Span, bool], None] | None = None,
        values: object = None,
    ) -> None:
        """Stop may come at any line: the command is queued by one `append`, or not at all."""
        frame: Any = sys._getframe(1)
        code: CodeType = frame.f_code
        while _is_library(code.co_filename) and frame.f_back:
            frame = frame.f_back
            code = frame.f_code
        self.serial = serial = self.serial + 1
        nbytes, self.new_bytes = self.new_bytes, 0
        entry = serial, slot, work, scalars, code.co_filename, frame.f_lineno, report, nbytes
        self._unsent.append((tuple.__new__(Entry, entry), values))
        if len(self._unsent) >= _BATCH or time.perf_counter() - self._sent_at > _BATCH_SECONDS:
            with stop.held:
                self.send()
                self.collect()
        elif not self._watched:
            self._alarms.put(True)
            self._watched = True

    def send(self) -> None:
        """If the worker has ended, the next wait says so."""
        unsent, self._unsent = self._unsent, []
        commands = []
        for entry, _ in unsent:
            serial, slot, work, scalars, filename, line, report, nbytes = entry
            site = hash(filename) + line
            commands.append((serial, slot, work.template, scalars, site, work.limit, bool(report)))
            self._nbytes += nbytes
            self.entries.append(entry)
        if commands and self.worker.alive:
            with contextlib.suppress(WorkerEnded):
                self.worker.post(Enqueue(commands))
        self._sent_at = time.perf_counter()

    def has_finished(self, slot: int, serial: int) -> bool:
        """Or never will."""
        ended = self._board.flags[board.BROKEN] or not self.worker.alive
        return bool(self._board.checked[slot] >= serial or ended)

    def wait(self, slot: int | None = None, serial: int | None = None) -> None:
        """For all slots, all of one, or one up to a command. Raises a failure in any slot."""
        self.send()
        if not self.entries:
            return
        if serial is None:
            serial = next((e.serial for e in reversed(self.entries) if e.slot == slot), 0)
        try:
            number = self.worker.send(Await(slot, serial))
            failure = self._wait_for_reply(number, self.running() or "A queue")
        except WorkerEnded as ended:
            failure = ended, []
        if failure and (error := self.error(*failure)):
            raise error from None
        self._report([e for e in self.entries if e.report and self.has_finished(e.slot, e.serial)])
        self.collect()

    def make_room(self) -> None:
        self.collect()
        while self.full:
            oldest = self.entries[0]
            # Waiting for a quarter of them leaves the device with work, and us with fewer waits.
            last = oldest.serial + (self._nbytes <= _MOST_BYTES) * board.MOST_COMMANDS // 4
            ours = [e.serial for e in self.entries if e.slot == oldest.slot and e.serial <= last]
            self.wait(oldest.slot, ours[-1])

    def collect(self) -> None:
        """Drop the oldest commands if they have ended well, and tell the tools their times."""
        checked, entries = self._board.checked.tolist(), self.entries
        if self._board.flags[board.FAILED]:
            return
        while entries and (entry := entries[0]).serial <= checked[entry.slot]:
            entries.popleft()
            self._nbytes -= entry.nbytes
            if entry.report:
                self._report([entry])

    def error(self, cause: Any, serials: Sequence[int] = ()) -> Error | None:
        """Explain a failure and empty the backlog. None if no command can have caused it."""
        self.send()
        entries, found = list(self.entries), self._board
        self.entries.clear()
        self._nbytes = 0
        self._report([e for e in entries if e.serial <= found.checked[e.slot]])
        if late := found.flags[board.TIMED_OUT]:
            cause, serials = WorkerEnded("timeout", cause.printed, cause.messages), [late]
        elif found.flags[board.BROKEN] and isinstance(cause, DriverFailure):
            cause.running, serials = True, []
        by_serial = {entry.serial: entry for entry in entries}
        suspects = [by_serial[serial] for serial in serials if serial in by_serial]
        if not suspects:
            unfinished = [e for e in entries if e.serial > found.checked[e.slot]]
            started = [e for e in unfinished if e.serial <= found.started[e.slot]]
            launches = [e for e in started if type(e.work) is not Work]
            suspects = (
                launches or started or unfinished[:1] or entries[-1:] * found.flags[board.FAILED]
            )
        if not suspects:
            return None
        # An index that grows with each step is worst in the last.
        chosen = next(e for e in reversed(suspects) if e.work.name == suspects[0].work.name)
        if chosen.report and chosen.serial > found.checked[chosen.slot]:
            now = time.perf_counter()
            chosen.report((min(max(self._reported_to, self._sent_at), now), now), True)
        lines = list(dict.fromkeys((e.work.name, e.filename, e.line) for e in suspects))
        names = list(dict.fromkeys(name for name, _, _ in lines))
        error = chosen.work.error(self.worker, cause, chosen, listed(names, "or"))
        error.args = (f"{error.args[0]}\n{_where(lines, len(suspects))}",)
        return error

    def running(self) -> str | None:
        """The name of the earliest work that is unfinished. This needs no lock."""
        unfinished = (e for e in self.entries.copy() if not self.has_finished(e.slot, e.serial))
        return next((entry.work.name for entry in unfinished), None)

    def _report(self, finished: list[Entry]) -> None:
        for entry in finished:
            if entry.report and (span := self._board.take_span(entry.serial)):
                self._reported_to = max(self._reported_to, span[1])
                entry.report(span, False)

    def _send_tail(self) -> bool:
        """A loop's last few commands, if no call follows them. Returns whether to look again."""
        if not self._unsent:
            self._watched = False
        elif time.perf_counter() - self._sent_at > _TAIL_SECONDS:
            with self.lock:
                self.send()
        return bool(self._watched or self._unsent)


def _watch(alarms: "queue.SimpleQueue[bool]", send: "weakref.WeakMethod[Any]") -> None:
    while alarms.get():
        time.sleep(_TAIL_SECONDS)
        while (method := send()) and method():
            del method  # or the backlog could never go
            time.sleep(_TAIL_SECONDS)
        del method


def _where(lines: list[tuple[str, str, int]], count: int) -> str:
    shown = []
    for name, filename, line in lines[:_MOST_SHOWN]:
        in_cell = filename.startswith("<") or "ipykernel_" in filename
        place = f"line {line}" + ("" if in_cell else f" of {os.path.basename(filename)}")
        text = linecache.getline(filename, line).strip()
        shown.append(f"{name} was queued on {place}" + (f": {text}" if text else "."))
    if len(lines) == 1:
        return shown[0] + f"\nIt was one of {count} launches from that line." * (count > 1)
    shown += [f"and {len(lines) - _MOST_SHOWN} more"] * (len(lines) > _MOST_SHOWN)
    start = "It was one of these. To see which, run the same code without the queue."
    return "\n    ".join([start, *shown])
