"""What a run did, so that a cure can be held to doing the same."""

from collections import Counter, defaultdict

import numpy as np

from ..._clang.debug_info import Variable
from ..._simulator.events import Access, Barrier, Observer, Setting
from ..._simulator.flow import Block, Site
from ..._simulator.lanes import Lanes
from ..._simulator.regions import Region
from ..._simulator.storage import bytes_of
from ..._simulator.values import Array, Value, sorted_union, split

_MOST_PARTS = 64  # of one array's offsets, before they are joined


class WorkDone(Observer):
    """Arrays go by their names, which stay the same in an edited source."""

    spaces = ("global", "constant", "local", "private", "image")

    def __init__(self) -> None:
        self.accesses: Counter[str] = Counter()  # those inside the array
        self.reach: dict[str, tuple[int, int]] = {}  # the start and the end of the bytes touched
        self.were_set: set[str] = set()  # some work-item stored a value there that was set
        self.runs: Counter[Block] = Counter()  # once for each work-item
        self.split: set[Block] = set()  # run by only a part of some group
        self.shared_reads: set[Site] = set()  # where a group's work-items read one local element
        self.fences: dict[Site, Barrier] = {}
        self.ids: dict[Variable, tuple[int, Site]] = {}  # that equal a global id: its dimension
        self._other_variables: set[Variable] = set()
        self._written: dict[Region, list[Array]] = defaultdict(list)

    def start(self, setting: Setting) -> None:
        self._grid = setting.grid

    def written(self) -> dict[str, Array]:
        """The offsets of the bytes that were written, in each global array and image."""
        return {region.name: sorted_union(parts) for region, parts in self._written.items()}

    def results(self) -> dict[str, Array]:
        """What those bytes of the arrays hold at the end."""
        return {
            region.name: bytes_of(region).read(sorted_union(parts), np.uint8, 0, True)
            for region, parts in self._written.items()
            if not region.image
        }

    def access(self, event: Access) -> None:
        region, offsets = event.region, np.atleast_1d(event.raw_offsets)
        start, end = self.reach.get(region.name, (1 << 62, 0))
        self.reach[region.name] = min(start, offsets.min()), max(end, offsets.max() + event.size)
        self.accesses[region.name] += event.lanes.count
        if event.kind == "read" and region.space == "local" and not event.raw_offsets.ndim:
            if np.bincount(event.lanes.slots).max() > 1:
                self.shared_reads.add(event.site)
        elif event.kind == "write" and event.unset is None:
            self.were_set.add(region.name)
        if event.kind != "read" and region.space in ("global", "image"):
            parts = self._written[region]
            parts.append((offsets[:, None] + np.arange(event.size)).ravel())
            if len(parts) > _MOST_PARTS:
                parts[:] = [sorted_union(parts)]

    def block(self, block: Block, lanes: Lanes) -> None:
        self.runs[block] += lanes.count
        if not lanes.whole and (np.bincount(lanes.slots) % self._grid.group_size).any():
            self.split.add(block)

    def barrier(self, event: Barrier) -> None:
        self.fences.setdefault(event.site, event)

    def assign(self, site: Site, lanes: Lanes, variable: Variable, value: Value) -> None:
        if variable in self._other_variables:
            return
        value = split(value)[0]
        if not site.calls and value.ndim == 1 and value.dtype.kind == "i":
            for dimension, ids in enumerate(self._grid.global_id(lanes.items)):
                if np.array_equal(value, ids):
                    self.ids[variable] = dimension, site
                    return
        self._other_variables.add(variable)
        self.ids.pop(variable, None)
