"""Watches a run for two work-items at one element, one of them writing, with nothing between."""

import bisect
import functools
import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from .._simulator import events
from .._simulator.events import Access, Barrier, Observer, Setting
from .._simulator.flow import Site
from .._simulator.lanes import Batch
from .._simulator.regions import Region
from .._simulator.storage import stride_of
from .._simulator.values import Array
from .conflicts import FENCES, UPDATES, Race, Side, conflict
from .dataflow import Base, dataflow_of
from .shadow import MOMENT, MOMENT_BITS, Order, Shadow
from .solos import Solos
from .stale_reads import stale_reads

MOST_CELLS = 1 << 26  # in the shadow of one array
_MOST_WAITING = 256
# One array may be passed for both a constant and a global pointer.
_ORDERED_AS = {"constant": "global", **{space: space for space in FENCES}}


def _may_change(region: Region, written: set[Base]) -> bool:
    if region.read_only or region.space != "global" or region.argument is None:
        return not region.read_only
    return region.argument in written or None in written


@dataclass
class _Running:
    """What is kept for one batch."""

    orders: dict[str, Order]
    shadows: dict[Hashable, Shadow] = field(default_factory=dict)  # of local memory
    # Reads of local memory that nobody has written since the last barrier. Most never matter.
    waiting: dict[Region, list[tuple[Access, str]]] = field(default_factory=dict)


class RaceWatch(Observer):
    def __init__(self) -> None:
        self._solos = Solos(self._access)
        self._races: dict[Hashable, Race] = {}  # one of each sort
        self._ranks: dict[Hashable, tuple[int, int]] = {}
        self.too_large: dict[str, None] = {}  # the names of arrays that are not watched
        self._shadows: dict[Hashable, Shadow] = {}
        self._running: dict[Batch, _Running] = {}
        self._firsts, self._groups = [0], list[Array]()  # of each batch so far
        self._moments: list[tuple[Site, str, Region]] = []
        self._recent: dict[tuple[Site, str, Region], int] = {}  # since the last barrier

    def races(self) -> list[Race]:
        self._solos.flush()
        return list(self._races.values())

    def start(self, setting: Setting) -> None:
        data, self._group_size = dataflow_of(setting.flow), setting.grid.group_size
        self._roles = stale_reads(data)
        self._keys = {one: id(one.image) if one.image else one.storage for one in setting.regions}
        changing = {key for one, key in self._keys.items() if _may_change(one, data.written)}
        self._keys = {one: key for one, key in self._keys.items() if key in changing}

    def start_batch(self, batch: Batch) -> None:
        first = self._firsts[-1]
        self._running[batch] = _Running({space: Order(batch, first) for space in FENCES})
        self._firsts.append(first + batch.size)
        self._groups.append(batch.groups)

    def end_batch(self, batch: Batch) -> None:
        self._solos.flush()
        del self._running[batch]

    def barrier(self, event: Barrier) -> None:
        if event.scope == "work-item":
            return
        self._solos.flush()
        running = self._running[event.lanes.batch]
        if event.flags & events.LOCAL_FENCE:
            if event.scope == "group" and event.lanes.whole:
                running.shadows.clear()
                running.waiting.clear()
            for region in list(running.waiting):
                self._catch_up(running, region)
        self._recent.clear()
        for space, fence in FENCES.items():
            if event.flags & fence:
                running.orders[space].note(event, len(self._moments) + 1)

    def access(self, event: Access) -> None:
        if event.region in self._keys:
            self._solos.add(event)

    def _access(self, event: Access) -> None:
        region, role = event.region, event.kind
        if role == "read":
            role = self._roles.get(event.site, role)
        elif role == "atomic":
            role = {"load": "atomic-load", "min": "min", "max": "max"}.get(event.operation, role)
        running = self._running[event.lanes.batch]
        if region.space == "local" and region.storage not in running.shadows:
            waiting = running.waiting.setdefault(region, [])
            if event.kind == "read" and len(waiting) < _MOST_WAITING:
                waiting.append((event, role))
                return
            self._catch_up(running, region)
        self._compare(running, event, role)

    def _catch_up(self, running: _Running, region: Region) -> None:
        for event, role in running.waiting.pop(region):
            self._compare(running, event, role)

    def _compare(self, running: _Running, event: Access, role: str) -> None:
        region, order = event.region, running.orders[_ORDERED_AS[event.region.space]]
        shadow = self._shadow(running, region, event.lanes.batch)
        lanes, cells = self._cells(shadow, event)
        if not len(cells):
            return
        stamps = order.stamps(lanes, self._moment(event.site, role, region))
        note = functools.partial(self._note, cells, shadow.cell, stamps)
        for other in shadow.tables:
            if other != role and conflict(role, other):
                for old, unordered in shadow.unordered(other, cells, lanes, order):
                    note(old, unordered)
        rivals = shadow.unordered(role, cells, lanes, order)
        firsts = shadow.add(role, cells, stamps, rivals)
        if event.kind == "write" and event.values is not None:
            known = shadow.values
            values = np.ascontiguousarray(event.values.T).view(known.dtype).ravel()
            for old, unordered in rivals:
                note(old, unordered & (known.take(cells) != values))
            if firsts is None:
                known[cells] = values
            else:
                known[cells[::-1]] = values[::-1]
                differs = known.take(cells) != values
                note(firsts, differs, at_once=True)
                note(firsts, ~differs & (firsts != stamps), at_once=True, harmless=True)

    def _shadow(self, running: _Running, region: Region, batch: Batch) -> Shadow:
        key = self._keys[region]
        shadows = running.shadows if region.space == "local" else self._shadows
        if key not in shadows:
            if region.image:
                size = math.prod(region.image.size) * region.image.format.size
            elif region.space == "local":
                size = stride_of(region) * len(batch.groups)
            else:
                size = max(one.start + one.size for one, its in self._keys.items() if its == key)
            shadows[key] = Shadow(size)
        return shadows[key]

    def _cells(self, shadow: Shadow, event: Access) -> tuple[Array, Array]:
        """A lane and a cell for each cell that the access covers."""
        region, lanes, offsets = event.region, event.lanes.index, event.offsets
        start, end = event.used or (0, event.size)
        if region.space == "local":
            offsets = offsets + event.lanes.slots * stride_of(region)
        elif event.kind != "write" and not event.raw_offsets.ndim and len(lanes) > 3:
            lanes, offsets = lanes[[0, 1, -1]], offsets[:3]  # these stand for all
        if start + region.start:
            offsets = offsets + (start + region.start)
        cell = shadow.fit(int(np.bitwise_or.reduce(offsets)) | end - start)
        if shadow.size // cell > MOST_CELLS:
            self.too_large[region.name] = None
            return lanes[:0], offsets[:0]
        shadow.split(cell)
        cells, each = offsets >> cell.bit_length() - 1, (end - start) // cell
        if each > 1:
            return lanes.repeat(each), (cells[:, None] + np.arange(each)).ravel()
        return lanes, cells

    def _moment(self, site: Site, role: str, region: Region) -> int:
        what = (site, role, region)
        if what not in self._recent:
            self._moments.append(what)
            self._recent[what] = len(self._moments)
        return self._recent[what]

    def _note(
        self,
        cells: Array,
        cell: int,
        new: Array,
        old: Array,
        where: Array,
        at_once: bool = False,
        harmless: bool = False,
    ) -> None:
        """Keeps an example of each sort of race at the lowest cell of the lowest work-group."""
        if not where.any():
            return
        cells, new, old = cells[where], new[where], old[where]
        mine, theirs = new >> MOMENT_BITS, old >> MOMENT_BITS
        across = mine // self._group_size != theirs // self._group_size
        sorts = (old & MOMENT) * 4 + across * 2 + (theirs < mine)
        now = self._moments[(int(new[0]) & MOMENT) - 1]
        for sort in np.unique(sorts).tolist():
            key = (now, self._moments[sort // 4 - 1], sort % 4, at_once, harmless)
            at = np.flatnonzero(sorts == sort)
            first = at[cells[at].argmin()]
            rank = (self._item(int(new[first])) // self._group_size, int(cells[first]) * cell)
            if key in self._ranks and self._ranks[key] <= rank:
                continue
            one, other = sorted(
                (self._side(int(stamps[first])) for stamps in (old, new)),
                key=lambda side: (-side.site.line, side.verb != "reads", side.item),
            )
            region = one.region
            offset = rank[1] % stride_of(region) if region.space == "local" else rank[1]
            race = Race((one, other), offset - region.start, sort % 4 > 1, at_once, harmless)
            self._races[key], self._ranks[key] = race, rank

    def _side(self, stamp: int) -> Side:
        site, role, region = self._moments[(stamp & MOMENT) - 1]
        verb = "writes" if role == "write" else "atomically updates" if role in UPDATES else "reads"
        return Side(site, verb, region, self._item(stamp))

    def _item(self, stamp: int) -> int:
        batch = bisect.bisect(self._firsts, stamp >> MOMENT_BITS) - 1
        slot, local = divmod((stamp >> MOMENT_BITS) - self._firsts[batch], self._group_size)
        return int(self._groups[batch][slot]) * self._group_size + local
