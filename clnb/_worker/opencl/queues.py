"""One of clnb's queues, as a command queue of the driver."""

from typing import Any

import pyopencl as cl

from .. import margins
from .. import messages as m
from ..templates import Template
from .binding import Binder, BoundLaunch
from .clock import EventClock, Sent
from .copies import Copier

_STATUS = cl.event_info.COMMAND_EXECUTION_STATUS


class OpenCLQueue:
    def __init__(self, context: Any, binder: Binder, copier: Copier, clock: EventClock) -> None:
        self._context, self._binder, self._copier, self._clock = context, binder, copier, clock
        self._queue: Any = None
        self._timed: bool | None = None
        self._unchecked: dict[Template, tuple[BoundLaunch, list[bytes]]] = {}
        self._last_end = 0.0

    def can_follow(self, template: Template, timed: bool) -> bool:
        if timed != self._timed:
            return False
        if not template.is_launch:  # a segment is wanted back as soon as can be
            return not template.is_staged
        # Binding may paint the margins again, and the neighbours of a slice must be saved.
        bound = self._binder.kept.get(template)
        return bound is not None and bound.saved is not None

    def start(self, template: Template, command: m.QueuedCommand) -> Any:
        if command.timed != self._timed:  # profiling slows a GPU's short launches
            properties = cl.command_queue_properties.PROFILING_ENABLE if command.timed else 0
            self._queue = cl.CommandQueue(self._context, properties=properties)
            self._timed = command.timed
        if command.timed:
            return self._clock.enqueue(self._enqueue, template, command)
        return self._enqueue(template, command)

    def flush(self) -> None:
        if self._queue is not None:
            self._queue.flush()

    def has_ended(self, event: Any) -> bool:
        status = (event.event if type(event) is Sent else event).get_info(_STATUS)
        if status < 0:
            raise m.DriverFailure("clWaitForEvents", status, [], True)
        return bool(status == cl.command_execution_status.COMPLETE)

    def check(self) -> tuple[Template, m.StrayWrite] | None:
        self._queue.finish()  # where a driver tells of a crash
        unchecked, self._unchecked = self._unchecked, {}
        found = None
        for template, (bound, saved) in unchecked.items():
            stray = margins.first_stray_write(bound.watches, saved)
            if stray and not (found and stray.contained):
                found = template, stray
            for watch in bound.watches if bound.saved is not None else ():
                watch.use.array.unwatched = False
        return found

    def spans(self, events: list[Any]) -> list[m.Span]:
        spans = self._clock.spans(events)
        # The clocks' tie is not exact, and must not put a command before an earlier one's end.
        shift = max(self._last_end - spans[0][0], 0.0)
        self._last_end = spans[-1][1] + shift
        return [(start + shift, end + shift) for start, end in spans]

    def _enqueue(self, template: Template, command: m.QueuedCommand) -> Any:
        if template.is_launch:
            bound = self._binder.bind(template)
            saved = margins.save(bound.watches) if bound.saved is None else bound.saved
            event = bound.enqueue(self._queue, command.scalars, command.timed)
            self._unchecked[template] = bound, saved
            return event
        if isinstance(template.work, m.Fill):
            return self._copier.fill(self._queue, template.work)
        return self._copier.copy(self._queue, template.work, is_blocking=False)
