"""The commands that have been queued on a worker, from when they are made until they have ended."""

import contextlib
import functools
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from .._base.errors import is_library
from .._base.words import listed
from .._worker import queue_progress, shared_memory
from .._worker.client import Worker, WorkerEnded
from .._worker.messages import Await, DriverFailure, Enqueue, QueueFailure, Request
from .._worker.queue_progress import BROKEN, FAILED, MOST_COMMANDS, TIMED_OUT, QueueProgress
from .unseen_failures import UnseenFailure, unseen
from .work import BacklogEntry

# A message costs more than a command, so a fast loop sends several together.
_BATCH, _BATCH_SECONDS = 64, 600e-6
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.002, 0.05  # between the watcher's looks
_MOST_BYTES = 256 << 20  # of staging memory and new arrays that only queued commands may hold
# At least this many of clnb's own calls lead to `add`. To look at each would slow a launch down.
_FRAMES_OF_A_LAUNCH = 7
_is_library = functools.lru_cache(4096)(is_library)


class Backlog:
    """Its user has entered the session. `has_finished` and `running` do not need that.

    It raises no command's failure, but adds it to `unseen`.
    """

    def __init__(self, worker: Worker, lock: Any, wait: Callable[[Request, str], Any]) -> None:
        """`wait` gives the reply to a request, and ends the work of that name on Stop."""
        self.worker, self._lock, self._wait_for_reply = worker, lock, wait
        capacity = shared_memory.capacity_for(queue_progress.BYTES)
        _, memory = worker.share(capacity, is_for_progress=True)
        self._progress = QueueProgress(memory)
        self.entries: deque[BacklogEntry] = deque()
        self.serial = 0  # of the newest entry
        self.new_bytes = 0  # taken since the last command, and counted with the next
        self._unsent: list[BacklogEntry] = []
        self._sent_at = self._reported_to = 0.0
        self._nbytes = 0
        self._is_watched = False

    @property
    def is_full(self) -> bool:
        return len(self.entries) >= MOST_COMMANDS or self._nbytes > _MOST_BYTES

    def add(self, entry: BacklogEntry) -> None:
        """The command may wait a moment for others, unless `send` follows."""
        frame = sys._getframe(_FRAMES_OF_A_LAUNCH if entry.launch else 1)
        while _is_library(frame.f_code.co_filename) and frame.f_back:
            frame = frame.f_back
        entry.filename, entry.line = frame.f_code.co_filename, frame.f_lineno
        entry.thread = threading.get_ident()
        entry.serial = self.serial = self.serial + 1
        if self.new_bytes:
            entry.nbytes, self.new_bytes = self.new_bytes, 0
            self._nbytes += entry.nbytes
        self.entries.append(entry)
        self._unsent.append(entry)
        if len(self._unsent) >= _BATCH or time.perf_counter() - self._sent_at > _BATCH_SECONDS:
            self.send()
            self._drop_finished()
        if not self._is_watched:
            threading.Thread(target=self._watch, daemon=True, name="clnb queues").start()
            self._is_watched = True

    def send(self) -> None:
        """If the worker has ended, the next wait says so."""
        commands = [
            (e.serial, e.slot, e.work.pickled, e.scalars, e.timeout, bool(e.report), e.line_id)
            for e in self._unsent
        ]
        self._unsent = []
        if commands and self.worker.alive:
            with contextlib.suppress(WorkerEnded):
                self.worker.post(Enqueue(commands))
        self._sent_at = time.perf_counter()

    def has_finished(self, slot: int, serial: int) -> bool:
        """Or never will."""
        ended = self._progress.flags[BROKEN] or not self.worker.alive
        return bool(self._progress.checked[slot] >= serial or ended)

    def running(self) -> str | None:
        """The name of the earliest work that is unfinished."""
        unfinished = (e for e in self.entries.copy() if not self.has_finished(e.slot, e.serial))
        return next((entry.work.name for entry in unfinished), None)

    def being_written(self) -> set[object]:
        """The labels of the arrays that do not yet hold a result that can be trusted."""
        has_failed = self._progress.flags[FAILED]
        entries = [entry for entry in self.entries if has_failed or not self._is_checked(entry)]
        return {label for entry in entries for label in entry.work.writes}

    def wait(self, slot: int | None = None, serial: int | None = None) -> None:
        """For all slots, all of one, or one up to a command. It finds the failures of any slot."""
        if not self.entries:
            return
        self.send()
        if serial is None:
            serial = next((e.serial for e in reversed(self.entries) if e.slot == slot), 0)
        try:
            failures = self._wait_for_reply(Await(slot, serial), self.running() or "A queue")
        except WorkerEnded as ended:
            failures = [QueueFailure(ended, [])]
        if late := self._end_if_late():
            failures = [QueueFailure(WorkerEnded("timeout"), [late])]
        self._report([entry for entry in self.entries if entry.report and self._is_checked(entry)])
        if failures:
            entries, self.entries, self._nbytes = list(self.entries), deque(), 0
            explained = [self._explained(failure, entries) for failure in failures]
            unseen.extend(filter(None, explained))
        self._drop_finished()

    def make_room(self) -> None:
        self._drop_finished()
        while self.is_full:
            oldest = self.entries[0]
            # Waiting for a quarter of them leaves the device with work, and us with fewer waits.
            last = (
                oldest.serial if self._nbytes > _MOST_BYTES else oldest.serial + MOST_COMMANDS // 4
            )
            ours = [e.serial for e in self.entries if e.slot == oldest.slot and e.serial <= last]
            self.wait(oldest.slot, ours[-1])

    def _is_checked(self, entry: BacklogEntry) -> bool:
        return bool(entry.serial <= self._progress.checked[entry.slot])

    def _drop_finished(self) -> None:
        """The oldest commands, if they have ended well. The tools are told their times."""
        checked, entries = self._progress.checked.tolist(), self.entries
        if self._progress.flags[FAILED]:
            return
        while entries and (entry := entries[0]).serial <= checked[entry.slot]:
            entries.popleft()
            self._nbytes -= entry.nbytes
            if entry.report:
                self._report([entry])

    def _report(self, finished: list[BacklogEntry]) -> None:
        for entry in finished:
            if entry.report and (span := self._progress.take_span(entry.serial)):
                self._reported_to = max(self._reported_to, span[1])
                entry.report(span, False)

    def _end_if_late(self) -> int:
        """Returns the serial number of the command that ran out of time, or 0."""
        late: int = self._progress.flags[TIMED_OUT]
        for entry in self.entries if late else ():
            if entry.serial == late:
                self.worker.rescue_and_kill(f"{entry.work.name} ran out of time")
        return late

    def _explained(
        self, failure: QueueFailure, entries: list[BacklogEntry]
    ) -> UnseenFailure | None:
        """None if no command can have caused it."""
        cause, serials = failure
        if isinstance(cause, DriverFailure) and self._progress.flags[BROKEN]:
            cause.running, serials = True, []
        by_serial = {entry.serial: entry for entry in entries}
        suspects = [by_serial[serial] for serial in serials if serial in by_serial]
        suspects = suspects or self._likely_suspects(entries)
        if not suspects:
            return None
        # An index that grows with each step is worst in the last.
        chosen = next(e for e in reversed(suspects) if e.work.name == suspects[0].work.name)
        if chosen.report and not self._is_checked(chosen):
            now = time.perf_counter()
            chosen.report((min(max(self._reported_to, self._sent_at), now), now), True)
        names = list(dict.fromkeys(entry.work.name for entry in suspects))
        error = chosen.work.explain(chosen, self.worker, cause, listed(names, "or"))
        outputs: set[object] = set()
        for entry in entries:
            if entry in suspects or outputs & entry.work.uses:
                outputs |= entry.work.writes
        return UnseenFailure(error, suspects, chosen if len(names) == 1 else None, outputs)

    def _likely_suspects(self, entries: list[BacklogEntry]) -> list[BacklogEntry]:
        """After a crash, when the worker can no longer say."""
        unfinished = [entry for entry in entries if not self._is_checked(entry)]
        started = [e for e in unfinished if e.serial <= self._progress.started[e.slot]]
        launches = [entry for entry in started if entry.launch]
        last = entries[-1:] if self._progress.flags[FAILED] else []
        return launches or started or unfinished[:1] or last

    def _watch(self) -> None:
        """On a thread, for when no call follows a loop.

        It sends the last few commands, ends one that is late, and lets go of finished ones' arrays.
        """
        while True:
            idle_seconds = time.perf_counter() - self._sent_at
            time.sleep(min(max(idle_seconds, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            if time.perf_counter() - self._sent_at < _SHORTEST_PAUSE:
                continue
            with self._lock:
                if self._unsent:
                    self.send()
                self._end_if_late()
                if not any(entry.report for entry in self.entries):  # tools expect their own thread
                    self._drop_finished()
                if not (self.entries and self.worker.alive):
                    self._is_watched = False
                    return
