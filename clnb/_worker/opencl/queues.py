"""One of clnb's queues, as a command queue of the driver."""

from collections.abc import Callable, Sequence
from typing import Any

import pyopencl as cl

from .. import margins
from .. import messages as m
from ..backend import Template
from .binding import Binder, Bound
from .clock import Clock, Sent

_STATUS = cl.event_info.COMMAND_EXECUTION_STATUS


class OpenCLQueue:
    def __init__(
        self, context: Any, binder: Binder, clock: Clock, copy_ends: Callable[[Any], Any]
    ) -> None:
        self._context, self._binder, self._copy_ends = context, binder, copy_ends
        self._queue: Any = None
        self._timed: bool | None = None
        self._unchecked: dict[Template, tuple[Bound, list[bytes]]] = {}
        self._clock = clock
        self._last_end = 0.0

    def can_follow(self, template: Template, timed: bool) -> bool:
        if timed != self._timed:
            return False
        if type(template.request) is not m.RunKernel:  # a segment is wanted back as soon as can be
            return not any(isinstance(end, m.Staged) for end in template.request[:2])
        # Binding may paint the margins again, and the neighbours of a slice must be saved.
        bound = self._binder.kept.get(template)
        return bound is not None and bound.saved is not None

    def start(self, template: Template, scalars: Sequence[bytes], timed: bool) -> Any:
        request = template.request
        if timed != self._timed:  # profiling slows a GPU's short launches
            properties = cl.command_queue_properties.PROFILING_ENABLE if timed else 0
            self._queue = cl.CommandQueue(self._context, properties=properties)
            self._timed = timed
        if type(request) is not m.RunKernel:
            return self._copy(request)
        bound = self._binder.kept.get(template) or self._binder.bind(request, template)
        saved = margins.save(bound.watches) if bound.saved is None else bound.saved
        bound.set_arguments(scalars)
        arguments = bound.kernel, request.global_size, request.local_size, request.global_offset
        if timed:
            event = self._enqueue(cl.enqueue_nd_range_kernel, *arguments)
        else:
            event = cl.enqueue_nd_range_kernel(self._queue, *arguments)
        self._unchecked[template] = bound, saved
        return event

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

    def _copy(self, request: m.Copy | m.Fill) -> Any:
        target, source, where = self._copy_ends(request)
        if isinstance(request, m.Fill):
            return self._enqueue(cl.enqueue_fill_buffer, target, source, **where)
        if any(isinstance(end, m.Staged) for end in request[:2]):
            where["is_blocking"] = False
        return self._enqueue(cl.enqueue_copy, target, source, **where)

    def _enqueue(self, command: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if self._timed:
            return self._clock.enqueue(command, self._queue, *arguments, **options)
        return command(self._queue, *arguments, **options)
