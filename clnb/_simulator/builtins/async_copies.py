"""Copies that a whole work-group asks for, and waits for later.

A copy is made as late as it may be: at the wait, with its elements dealt out among the work-items.
So a kernel that uses it early sees the old contents, as it may on a device.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._base import deadline
from ..._base.scalars import SCALARS
from ..._clang.ir_types import LOCAL
from ..._clang.mangling import demangle
from ..context import BatchContext
from ..events import Access, GroupCopy
from ..flow import Block, Site
from ..lanes import Lanes
from ..values import Array, Value, compact, spread
from .call import Builtin, Call


@dataclass(eq=False)
class _StartedCopy:
    event: GroupCopy
    lanes: Lanes  # those that have not yet waited for it
    dtype: np.dtype
    width: int  # of a vector, or 0
    # For each lane: the event, the two addresses, the number of elements, and the two strides.
    terms: Array

    @property
    def element_bytes(self) -> int:
        return self.dtype.itemsize * (self.width or 1)

    def rounds(self, context: BatchContext, due: Value) -> Iterator[tuple[Lanes, Value, Value]]:
        """Lanes that each move one element, with its source and its target."""
        _, to, source, count, to_stride, source_stride = self.terms
        launch = context.launch
        element, refused = self.lanes.local, launch.refused
        # After an overrun there is no need to go on, and the count may be huge.
        while (busy := due & (element < count)).any() and launch.refused == refused:
            deadline.check()
            ends = (source + element * source_stride)[busy], (to + element * to_stride)[busy]
            yield self.lanes.where(busy), compact(ends[0]), compact(ends[1])
            element = element + launch.grid.group_size


def _start(call: Call, to: Array, source: Array, count: Array, *rest: Array) -> Array:
    *stride, event = rest
    element, context = call.parameters[0], call.context
    dtype = np.dtype(SCALARS[element.name.removeprefix("u")])
    width = {1: 0, 3: 4}.get(element.count, element.count)
    near = np.array([dtype.itemsize * (width or 1)])
    far = near * stride[0].astype(np.int64) if stride else near
    strides = (near, far) if element.space == LOCAL else (far, near)
    unused = max((int(copy.terms[0].max()) for copy in context.copies), default=0) + 1
    event = np.where(event == 0, unused, event)
    rows = (event, to, source, count.astype(np.int64), *strides)
    terms = np.array([spread(row, call.count) for row in rows])
    slots = call.lanes.slots
    firsts = np.searchsorted(slots, slots)
    call.fault("uneven-copy", (terms != terms[:, firsts]).any(axis=0))
    if _never_waited not in context.at_end:
        context.at_end.append(_never_waited)
    copy = _StartedCopy(GroupCopy(call.site, []), call.lanes, dtype, width, terms[:, firsts])
    context.copies.append(copy)
    if context.launch.watchers.copy_started:
        copy.event.accesses += _accesses(context, copy)
        for watcher in context.launch.watchers.copy_started:
            watcher(copy.event, call.lanes)
    return event[firsts] if len(event) > 1 else event


def _accesses(context: BatchContext, copy: _StartedCopy) -> Iterator[Access]:
    site, size = copy.event.site, copy.element_bytes
    for lanes, source, to in copy.rounds(context, np.True_):
        for kind, pointer in ("read", source), ("write", to):
            targets = context.memory.targets(site, lanes, pointer, kind, size, size)
            for _, some, storage, offsets in targets:
                yield Access(site, some, kind, storage.region, size, np.int64(offsets), None)


def _wait(call: Call, count: Array, events: Array) -> None:
    for position in range(min(int(count.max()), 1024)):
        event, origins = call.load(events + 8 * position, np.int64)
        call.report_unset(origins)
        wanted = np.zeros(call.lanes.batch.size, np.int64)
        wanted[call.lanes.index] = np.where(position < count, event, 0)
        for copy in list(call.context.copies):
            due = copy.lanes.of(wanted) == copy.terms[0]
            if not due.any():
                continue
            _move(call.context, call.site, copy, due)
            for watcher in call.context.launch.watchers.copy_ended:
                watcher(copy.event, copy.lanes.where(due))
            copy.lanes, copy.terms = copy.lanes.where(~due), copy.terms[:, ~due]
            if not copy.lanes.count:
                call.context.copies.remove(copy)


def _move(context: BatchContext, site: Site, copy: _StartedCopy, due: Array) -> None:
    memory, align = context.memory, copy.element_bytes
    for lanes, source, to in copy.rounds(context, due):
        value = memory.load(site, lanes, source, copy.dtype.type, copy.width, align)
        memory.store(site, lanes, to, value, align)


def _never_waited(context: BatchContext) -> None:
    for copy in context.copies:
        context.launch.fault(copy.event.site, copy.lanes, "never-waited")


def ends_copies(block: Block) -> bool:
    """Whether it starts with a wait, whose accesses repeat those of a `GroupCopy`."""
    callee = block.sites[0].instruction.callee if block.waits else None
    return callee is not None and demangle(callee).name == "wait_group_events"


ASYNC_COPIES = {
    "async_work_group_copy": Builtin(_start, waits="group"),
    "async_work_group_strided_copy": Builtin(_start, waits="group"),
    "wait_group_events": Builtin(_wait, waits="group"),  # it orders only the copies
    "prefetch": Builtin(lambda call, pointer, count: None),
}
