"""The simulator's queues share one thread, so the worker goes on reading while a kernel runs."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from .. import messages as m
from ..backend import Template

_thread = ThreadPoolExecutor(1)
_LOOK_SECONDS = 0.002  # looking without a pause would take the interpreter from the kernel


class SimulatorQueue:
    def __init__(self, run: Callable[[Any], None]) -> None:
        self._run = run

    def can_follow(self, template: Template, timed: bool) -> bool:
        return False

    def start(self, template: Template, scalars: Sequence[bytes], timed: bool) -> Future[m.Span]:
        request, values = template.request, map(m.Value, scalars)
        if isinstance(request, m.RunKernel):
            arguments = [next(values) if m.is_scalar(a) else a for a in request.arguments]
            request = request._replace(arguments=arguments)
        return _thread.submit(self._timed, request)

    def flush(self) -> None:
        """The thread needs no push."""

    def has_ended(self, event: Future[m.Span]) -> bool:
        return bool(wait([event], _LOOK_SECONDS).done and event.result())

    def check(self) -> None:
        """The simulator sees each overrun as it happens."""

    def spans(self, events: list[Future[m.Span]]) -> list[m.Span]:
        return [event.result() for event in events]

    def _timed(self, request: Any) -> m.Span:
        start = time.perf_counter()
        self._run(request)
        return start, time.perf_counter()
