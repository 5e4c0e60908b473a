"""A launch that has been sent once, and can be sent again with other scalars for almost nothing."""

import contextlib
import functools
import pickle
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .._base import hooks, stop
from .._base.config import config
from .._base.errors import DeviceError, Error, KernelError
from .._devices.backlog import Entry, Work
from .._devices.session import stopped
from .._memory.events import Event, subscribers
from .._memory.queues import Entered
from .._memory.transfers import Job
from .._worker.client import Stopped, Worker, WorkerEnded
from .._worker.messages import (
    DriverFailure,
    InMemory,
    KernelFault,
    RunKernel,
    Span,
    StrayWrite,
    Value,
    is_scalar,
    without_scalars,
)
from . import failures
from .arguments.argument import Plain
from .launch import Launch


class Repeat(Work):
    """`queue` and `run` take the same device arrays. They return False, having done nothing, if
    the call must take the long way instead.
    """

    def __init__(self, launch: Launch, job: Job, request: RunKernel, limit: float | None) -> None:
        blanked = [Value(b"") if is_scalar(a) else a for a in request.arguments]
        request = request._replace(timed=False)
        super().__init__(launch.kernel.name, pickle.dumps(request._replace(arguments=blanked)))
        self.limit, self._launch, self._session = limit, replace(launch), job.session
        self._worker, self._programs = weakref.ref(job.worker), job.session.programs_dropped
        self._request, self._scalars = request, without_scalars(request)[1]
        self._scalar_places = [place for place, a in enumerate(request.arguments) if is_scalar(a)]
        self._arrays: list[tuple[Any, int]] = [
            (weakref.ref(argument.allocations[0]), sent.identifier)
            for argument, sent in zip(launch.arguments, request.arguments, strict=True)
            if type(sent) is InMemory and launch.remembered
        ]

    def queue(
        self, queue: Entered, values: Sequence[Any], scalars: list[bytes], timeout: float | None
    ) -> bool:
        backlog = self._session.backlog
        if backlog is None or self._session.running:  # Stop must reach that other thread's wait
            return False
        with backlog.lock:
            if self._session.backlog is not backlog or backlog.full or not backlog.worker.alive:
                return False
            if not self._holds(backlog.worker, timeout):
                return False
            listening = subscribers.get()
            report = functools.partial(self._report, listening, queue[2]) if listening else None
            backlog.add(queue[1], self, scalars, report, values)
        return True

    def run(self, scalars: list[bytes], timeout: float | None, explains: bool) -> bool:
        try:
            with self._session as worker:
                if not self._holds(worker, timeout):
                    return False
                self._run(worker, scalars)
        except KernelError as error:
            if explains and hooks.explain_crash and not error.was_queued:
                hooks.explain_crash(self._with(scalars), error)
            raise
        return True

    def error(self, worker: Worker, cause: Any, entry: Entry, who: str) -> Error:
        launch = self._with(entry.scalars)
        error = _error(launch, worker, cause, who)
        if isinstance(error, KernelError):
            if who == self.name and config.auto_check and hooks.explain_crash:
                with contextlib.suppress(Exception):  # its arrays may have been deleted since
                    hooks.explain_crash(launch, error)
            error.was_queued = True
        return error

    def _run(self, worker: Worker, scalars: list[bytes]) -> None:
        if scalars != self._scalars:
            arguments = list(self._request.arguments)
            for place, packed in zip(self._scalar_places, scalars, strict=True):
                arguments[place] = Value(packed)
            self._request, self._scalars = RunKernel(arguments, *self._request[1:]), scalars
        self._session.staging.begin()
        if stop.held.kept:
            stop.raise_if_requested(f"Stopped before {self.name} ran, so nothing changed.")
        try:
            cause = self._session.run_kernel(self._request, self.limit, False)[0]
        except (WorkerEnded, DriverFailure, KernelFault) as failure:
            cause = failure
        except Stopped:
            stop.raise_if_requested(stopped(self.name, worker))
            raise
        if cause:
            raise _error(self._with(scalars), worker, cause, self.name)
        if stop.held.kept:
            stop.raise_if_requested(f"Stopped after {self.name} had finished its work.")

    def _holds(self, worker: Worker, timeout: float | None) -> bool:
        """Whether the program and the arrays are still where they were."""
        if worker is not self._worker() or self._session.programs_dropped != self._programs:
            return False
        for storage, identifier in self._arrays:  # never true of a stand-in's identifier
            if not storage().is_in(worker, identifier):
                return False
        return timeout == self._launch.timeout

    def _with(self, scalars: Sequence[bytes]) -> Launch:
        arguments = list(self._launch.arguments)
        for place, packed in zip(self._scalar_places, scalars, strict=True):
            arguments[place] = Plain(arguments[place].parameter, packed, Value(packed))
        return replace(self._launch, arguments=tuple(arguments))

    def _report(
        self, listening: Sequence[Callable[[Event], None]], number: int, span: Span, crashed: bool
    ) -> None:
        device = self._launch.device
        event = Event("launch", self.name, device, *span, queue=number, crashed=crashed)
        for subscriber in listening:
            subscriber(event)


def _error(launch: Launch, worker: Worker, cause: Any, who: str) -> Error:
    if isinstance(cause, WorkerEnded):
        return failures.ended(launch, worker, cause, who)
    if isinstance(cause, DriverFailure):
        return failures.refused(launch, worker, cause, who)
    if isinstance(cause, StrayWrite):
        return failures.stray_write(launch, worker, cause, who)
    if isinstance(cause, KernelFault):
        return failures.faulted(launch, cause)
    return DeviceError(f"{who} could not be launched: {cause}")
