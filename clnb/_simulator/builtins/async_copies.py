"""Copies that a whole work-group asks for, and waits for later.

A copy is made as late as it may be: at the wait, with its elements dealt out among the work-items.
So a kernel that uses it early sees the old contents, as it may on a device.
"""

from dataclasses import dataclass

import numpy as np

from ..._clang.ir_types import LOCAL
from ..context import Context
from ..events import GLOBAL_FENCE, LOCAL_FENCE
from ..flow import Site
from ..lanes import Lanes
from ..values import Array, compact, spread
from .call import Builtin, Call

_TYPES = {"char": "i1", "short": "i2", "int": "i4", "long": "i8"}
_TYPES |= {"half": "f2", "float": "f4", "double": "f8"}


@dataclass(eq=False)
class _Copy:
    site: Site
    lanes: Lanes  # those that have not yet waited for it
    dtype: np.dtype
    width: int  # of a vector, or 0
    # For each lane: the event, the two addresses, the number of elements, and the two strides.
    terms: Array


def _start(call: Call, to: Array, source: Array, count: Array, *rest: Array) -> Array:
    *stride, event = rest
    element, context = call.parameters[0], call.context
    dtype = np.dtype(_TYPES[element.name.removeprefix("u")])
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
    context.copies.append(_Copy(call.site, call.lanes, dtype, width, terms[:, firsts]))
    return event[firsts] if len(event) > 1 else event


def _wait(call: Call, count: Array, events: Array) -> None:
    for position in range(min(int(count.max()), 1024)):
        event, origins = call.load(events + 8 * position, np.int64)
        call.report_unset(origins)
        wanted = np.zeros(call.lanes.batch.size, np.int64)
        wanted[call.lanes.index] = np.where(position < count, event, 0)
        for copy in list(call.context.copies):
            due = copy.lanes.of(wanted) == copy.terms[0]
            _move(call.context, call.site, copy, due)
            copy.lanes, copy.terms = copy.lanes.where(~due), copy.terms[:, ~due]
            if not copy.lanes.count:
                call.context.copies.remove(copy)
    call.barrier("group", LOCAL_FENCE | GLOBAL_FENCE)


def _move(context: Context, site: Site, copy: _Copy, due: Array) -> None:
    _, to, source, count, to_stride, source_stride = copy.terms
    memory, launch, size = context.memory, context.launch, copy.dtype.itemsize
    element, refused = copy.lanes.local, launch.refused
    # After an overrun there is no need to go on, and the count may be huge.
    while (busy := due & (element < count)).any() and launch.refused == refused:
        lanes = copy.lanes.where(busy)
        at = compact((source + element * source_stride)[busy])
        value = memory.load(site, lanes, at, copy.dtype.type, copy.width, size)
        memory.store(site, lanes, compact((to + element * to_stride)[busy]), value, size)
        element = element + launch.grid.group_size


def _never_waited(context: Context) -> None:
    for copy in context.copies:
        context.launch.fault(copy.site, copy.lanes, "never-waited")


ASYNC_COPIES = {
    "async_work_group_copy": Builtin(_start, waits="group"),
    "async_work_group_strided_copy": Builtin(_start, waits="group"),
    "wait_group_events": Builtin(_wait, waits="group", synchronizes=True),
    "prefetch": Builtin(lambda call, pointer, count: None),
}
