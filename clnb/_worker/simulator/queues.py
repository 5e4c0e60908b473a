"""The simulator's queues share one thread, so the worker goes on reading while a kernel runs."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from .. import messages as m
from ..templates import Template

_thread = ThreadPoolExecutor(1)
_LOOK_SECONDS = 0.002  # looking without a pause would take the interpreter from the kernel


class SimulatorQueue:
    def __init__(self, run: Callable[[Template, m.QueuedCommand], None]) -> None:
        self._run = run

    def can_follow(self, template: Template, timed: bool) -> bool:
        return False

    def start(self, template: Template, command: m.QueuedCommand) -> Future[m.Span]:
        return _thread.submit(self._timed, template, command)

    def flush(self) -> None:
        """The thread needs no push."""

    def has_ended(self, event: Future[m.Span]) -> bool:
        return bool(wait([event], _LOOK_SECONDS).done and event.result())

    def check(self) -> None:
        """The simulator sees each overrun as it happens."""

    def spans(self, events: list[Future[m.Span]]) -> list[m.Span]:
        return [event.result() for event in events]

    def _timed(self, template: Template, command: m.QueuedCommand) -> m.Span:
        start = time.perf_counter()
        self._run(template, command)
        return start, time.perf_counter()
