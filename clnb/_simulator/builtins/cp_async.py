"""The wrappers of tensor_cores.h with which one work-item copies in the background.

On a GPU the bytes may arrive at any time between the start and the wait. So a copy writes twice:
NaNs at its start, and the data at its wait. A barrier that is missing on either side is then a
race, and any other use of the bytes in between is a fault.
"""

from dataclasses import dataclass

import numpy as np

from ..context import BatchContext
from ..events import ARRIVAL, Access
from ..flow import Site
from ..lanes import Lanes
from ..values import Array, spread
from .call import Builtin, Call

_BYTES = 16
_NANS = np.full((_BYTES // 4, 1), -1, np.int32)  # as halves, floats and doubles alike


@dataclass(eq=False)
class _LaneCopies:
    """Each array has an entry for each of the lanes, which have not yet waited for it."""

    site: Site
    lanes: Lanes
    to: Array
    data: Array
    batch: Array  # how many commits the lane had made before


class _Copies:
    """Those that the lanes of one context have started."""

    def __init__(self, context: BatchContext) -> None:
        self._context, self._batch = context, context.lanes.batch
        self.commits = np.zeros(self._batch.size, np.int64)
        self._started: list[_LaneCopies] = []
        self._in_flight: dict[int, Array] = {}  # by region, then group and chunk of 16 bytes
        context.launch.watchers.access["local"].append(self._watch)

    def start(self, call: Call, to: Array, source: Array) -> None:
        data, _ = call.load(source, np.int32, len(_NANS), align=_BYTES)
        to, memory = spread(to, call.count), self._context.memory
        # Lanes whose target is wrong are reported here, and copy nothing.
        targets = memory.targets(call.site, call.lanes, to, "write", _BYTES, _BYTES)
        for chosen, lanes, storage, offsets in targets:
            some = slice(None) if chosen is None else chosen
            memory.store(call.site, lanes, to[some], _NANS, _BYTES)
            region = storage.region
            if region.number not in self._in_flight:
                shape = len(self._batch.groups), -(-region.size // _BYTES)
                self._in_flight[region.number] = np.zeros(shape, bool)
            self._in_flight[region.number][lanes.slots, offsets // _BYTES] = True
            mine = spread(data, call.count)[:, some]
            self._started.append(
                _LaneCopies(call.site, lanes, to[some], mine, self.commits[lanes.index])
            )

    def wait(self, lanes: Lanes, newest: int) -> None:
        done = np.where(lanes.mask, self.commits - newest, 0)
        for copy in self._started:
            due = copy.batch < copy.lanes.of(done)
            if due.any():
                self._arrive(copy.site, copy.lanes.where(due), copy.to[due], copy.data[:, due])
                copy.lanes, copy.batch = copy.lanes.where(~due), copy.batch[~due]
                copy.to, copy.data = copy.to[~due], copy.data[:, ~due]
        self._started = [copy for copy in self._started if copy.lanes.count]

    def _arrive(self, site: Site, lanes: Lanes, to: Array, data: Array) -> None:
        region = self._context.launch.region_at(int(to[0]))
        assert region is not None
        self._in_flight[region.number][lanes.slots, (to - region.address) // _BYTES] = False
        self._context.memory.store(site, lanes, to, data, _BYTES, ARRIVAL)

    def _watch(self, event: Access) -> None:
        in_flight = self._in_flight.get(event.region.number)
        if in_flight is None or event.lanes.batch is not self._batch or event.operation == ARRIVAL:
            return
        steps = np.array([*range(0, event.size, _BYTES), event.size - 1])[:, None]
        self._context.launch.fault(
            event.site,
            event.lanes,
            "in-flight",
            in_flight[event.lanes.slots, (event.offsets + steps) // _BYTES].any(axis=0),
            event.region,
            what=f"{'reads' if event.kind == 'read' else 'writes'} {event.region.name} while a "
            "cp_async_16 to that place may still be on its way",
            cure="After the copy, call cp_async_commit(). Before this line, call cp_async_wait(0), "
            "and then barrier(CLK_LOCAL_MEM_FENCE) if another work-item started the copy.",
        )

    def __call__(self, context: BatchContext) -> None:
        """The lanes have all ended."""
        context.launch.watchers.access["local"].remove(self._watch)
        for copy in self._started:
            context.launch.fault(
                copy.site,
                copy.lanes,
                "unfinished-copy",
                what="starts a cp_async_16, and ends without waiting for it",
                cure="Call cp_async_commit() and cp_async_wait(0) before the kernel ends.",
            )


def _copies(call: Call) -> _Copies:
    at_end = call.context.at_end
    found = next((one for one in at_end if isinstance(one, _Copies)), None)
    if found is None:
        at_end.append(found := _Copies(call.context))
    return found


def _commit(call: Call) -> None:
    _copies(call).commits[call.lanes.index] += 1


CP_ASYNC = {
    "cp_async_16": Builtin(lambda call, to, source: _copies(call).start(call, to, source)),
    "cp_async_commit": Builtin(_commit),
    "cp_async_wait": Builtin(lambda call, newest: _copies(call).wait(call.lanes, int(newest[0]))),
}
