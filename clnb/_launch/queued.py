"""A launch that is sent to a queue, and sent again with other scalars for almost nothing."""

import contextlib
import functools
import pickle
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .._base import hooks
from .._base.config import config
from .._base.errors import DeviceError, Error, KernelError
from .._devices.backlog import Entry, Work
from .._memory.events import Event, subscribers
from .._memory.transfers import Job
from .._worker.client import Worker, WorkerEnded
from .._worker.messages import (
    DriverFailure,
    InMemory,
    KernelFault,
    RunKernel,
    Span,
    StrayWrite,
    Value,
    is_scalar,
)
from . import failures
from .arguments.argument import Plain
from .launch import Launch


class QueuedLaunch(Work):
    def __init__(self, launch: Launch, job: Job, request: RunKernel, limit: float | None) -> None:
        blanked = [Value(b"") if is_scalar(a) else a for a in request.arguments]
        template = request._replace(arguments=blanked, timed=False)
        super().__init__(launch.kernel.name, pickle.dumps(template))
        self.limit, self._launch = limit, replace(launch)
        self._session, self._backlog = job.session, job.session.queues()
        self._programs = job.session.programs_dropped
        self._scalar_places = [place for place, a in enumerate(request.arguments) if is_scalar(a)]
        self._arrays = [
            (place, sent.identifier)
            for place, sent in enumerate(request.arguments)
            if type(sent) is InMemory
        ]

    def again(
        self,
        lane: int,
        number: int,
        values: Sequence[Any],
        scalars: Sequence[bytes],
        timeout: float | None,
    ) -> bool:
        """Queue it with the same device arrays. False if it must take the long way instead."""
        session, backlog = self._session, self._backlog
        if timeout != self._launch.timeout or session.running:  # Stop must reach that wait
            return False
        with backlog.lock:
            worker = backlog.worker
            if session.backlog is not backlog or session.programs_dropped != self._programs:
                return False
            if backlog.full or not worker.alive:
                return False
            arguments: Any = self._launch.arguments
            for place, identifier in self._arrays:
                if not arguments[place].is_in(worker, identifier):
                    return False
            listening = subscribers.get()
            report = functools.partial(self._report, listening, number) if listening else None
            backlog.add(lane, self, scalars, report, values)
        return True

    def error(self, worker: Worker, cause: Any, entry: Entry, who: str) -> Error:
        arguments = list(self._launch.arguments)
        for place, packed in zip(self._scalar_places, entry.scalars, strict=True):
            arguments[place] = Plain(arguments[place].parameter, packed, Value(packed))
        launch = replace(self._launch, arguments=tuple(arguments))
        error: Error
        if isinstance(cause, WorkerEnded):
            error = failures.ended(launch, worker, cause, who)
        elif isinstance(cause, DriverFailure):
            error = failures.refused(launch, worker, cause, who)
        elif isinstance(cause, StrayWrite):
            error = failures.stray_write(launch, worker, cause, who)
        elif isinstance(cause, KernelFault):
            error = failures.faulted(launch, cause)
        else:
            error = DeviceError(f"{who} could not be launched: {cause}")
        if isinstance(error, KernelError):
            if who == self.name and config.auto_check and hooks.explain_crash:
                with contextlib.suppress(Exception):  # its arrays may have been deleted since
                    hooks.explain_crash(launch, error)
            error.was_queued = True
        return error

    def _report(
        self, listening: Sequence[Callable[[Event], None]], number: int, span: Span, crashed: bool
    ) -> None:
        device = self._launch.device
        event = Event("launch", self.name, device, *span, queue=number, crashed=crashed)
        for subscriber in listening:
            subscriber(event)
