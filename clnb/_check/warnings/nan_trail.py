"""Follows each NaN and infinity from the instruction that made it to the arrays that keep it.

Each value has a mark beside it: 0, or the number of the birth that it comes from. A mark means
something only while its value is not finite, so a guard that replaces the value ends the trail.
"""

import bisect
import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..._clang.ir_types import FloatType
from ..._simulator.events import Access, Observer, Setting
from ..._simulator.flow import Block, Flow, Site
from ..._simulator.lanes import Batch, Lanes
from ..._simulator.regions import Region
from ..._simulator.values import Array, Value, pick, split, spread
from ..._simulator.variables import facts_of
from ..dataflow import Operand, builtin, dataflow_of, operands
from .run import Case

GRAIN = 2  # bytes of memory for each mark: those of a half
_MOST_BIRTHS = 1 << 20  # after that, each instruction's last one stands for the rest
_MOVES = ("bitcast", "select", "insertelement", "extractelement", "shufflevector")
_NONE = np.int32(0)


@functools.lru_cache(32)
def _watched(flow: Flow) -> set[Site]:
    types = {site: site.instruction.type for site in flow.sites}
    return {site for site, of in types.items() if isinstance(getattr(of, "element", of), FloatType)}


@dataclass
class _Births:
    """Those of one instruction at one moment, numbered from `start`."""

    start: int
    site: Site
    lanes: Lanes
    where: Array  # by component and lane
    operands: list[Value]
    value: Value


@dataclass
class _Marks:
    """Those of one batch. A block's events wait here until it has run to its end."""

    values: dict[Site, Array] = field(default_factory=dict)  # an alloca has its variable's
    memory: dict[int, Array] = field(default_factory=dict)
    block: tuple[Block, Lanes] | None = None
    results: dict[Site, tuple[list[Value], Value]] = field(default_factory=dict)
    accesses: dict[Site, list[Access]] = field(default_factory=dict)


class NanTrail(Observer):
    """`after_batch` is called when the marks of global memory are up to date."""

    result_sites = staticmethod(_watched)
    spaces = ("global", "local", "private", "image")

    def __init__(self, after_batch: Callable[["NanTrail"], None]) -> None:
        self.memory: dict[int, Array] = {}  # by the number of a region's storage
        self.writes: dict[int, dict[int, Site]] = {}  # and then by mark: its last store there
        self._after_batch = after_batch
        self._batches: dict[Batch, _Marks] = {}
        self._births: list[_Births] = []
        self._last_mark: dict[Site, int] = {}
        self._count = 1
        self._facts = functools.cache(facts_of)

    def birth(self, mark: int) -> Case:
        born = self._births[bisect.bisect(self._births, mark, key=lambda one: one.start) - 1]
        mine = born.where & (np.arange(born.lanes.count) == mark - born.start)
        return Case.first(mine, born.site, born.lanes, born.operands, born.value)

    def start(self, setting: Setting) -> None:
        self.regions, self._data = setting.regions, dataflow_of(setting.flow)

    def start_batch(self, batch: Batch) -> None:
        self._batches[batch] = _Marks()

    def end_batch(self, batch: Batch) -> None:
        self._finish_block(self._batches.pop(batch))
        self._after_batch(self)

    def block(self, block: Block, lanes: Lanes) -> None:
        marks = self._batches[lanes.batch]
        self._finish_block(marks)
        marks.block = block, lanes

    def access(self, event: Access) -> None:
        self._batches[event.lanes.batch].accesses.setdefault(event.site, []).append(event)

    def result(self, site: Site, lanes: Lanes, operands: list[Value], value: Value) -> None:
        if not np.isfinite(value := split(value)[0]).all():
            self._batches[lanes.batch].results[site] = [split(x)[0] for x in operands], value

    def _finish_block(self, marks: _Marks) -> None:
        if marks.block and (self._births or marks.results):
            block, lanes = marks.block
            for site in block.sites:
                self._follow(marks, site, lanes)
        marks.results, marks.accesses = {}, {}

    def _follow(self, marks: _Marks, site: Site, lanes: Lanes) -> None:
        opcode = site.instruction.opcode

        def read(operand: Operand) -> Value:
            maker = self._data.maker(operand)
            return lanes.of(marks.values[maker]) if maker in marks.values else _NONE

        def write(to: Site | None, mark: Value) -> None:
            if to and (to in marks.values or mark.any()):
                if to not in marks.values:
                    marks.values[to] = np.zeros(lanes.batch.size, np.int32)
                marks.values[to][lanes.index] = mark

        if opcode in ("phi", "alloca", "declare") or site.callee:
            return
        given = list(map(read, operands(site)))
        if variable := self._data.variable(site):
            write(site if opcode == "load" else variable, given[0])
        elif opcode in ("br", "switch"):
            for phi, value in self._facts(site.frame.function).phis[site.label]:
                write(self._data.site_of(site.frame, phi), read((site.frame, value)))
        elif opcode == "ret":
            write(site.frame.call, given[0] if given else _NONE)
        elif site in marks.results:
            write(site, self._not_finite(site, lanes, given, *marks.results[site]))
        elif opcode in ("load", "store", "call", "atomicrmw", "cmpxchg", "bitcast"):
            given = given[:1] if opcode == "store" else [] if opcode == "load" else given
            mark = functools.reduce(np.maximum, given, _NONE)
            if site.block.waits and site is site.block.sites[0]:  # it may be any work-item's
                mark = mark.max()
            write(site, self._through_memory(marks, site, lanes, mark))
        else:
            write(site, _NONE)

    def _not_finite(
        self, site: Site, lanes: Lanes, marks: list[Value], given: list[Value], value: Value
    ) -> Value:
        if site.instruction.opcode == "select":
            return np.where(np.atleast_2d(given[0]).any(axis=0), marks[1], marks[2])
        bad = _by_component(~np.isfinite(value), lanes)
        born, mark = bad, np.zeros(lanes.count, np.int32)
        for operand, theirs in zip(given, marks, strict=False):
            if site.instruction.opcode == "bitcast":
                mark = mark + theirs
            elif operand.dtype.kind == "f":
                old = _by_component(~np.isfinite(operand), lanes)
                born = born & ~(old if old.shape == bad.shape else old.any(axis=0))
                mark = np.where(old.any(axis=0) & (mark == 0), theirs, mark)
        if born.any() and site.instruction.opcode not in _MOVES and builtin(site) != "nan":
            new: Value = born.any(axis=0)
            mark[new] = self._number(site, lanes, new, born, given, value)
        return mark * bad.any(axis=0)

    def _number(
        self, site: Site, lanes: Lanes, new: Array, born: Array, given: list[Value], value: Value
    ) -> Value:
        if self._count > _MOST_BIRTHS and site in self._last_mark:
            return self._last_mark[site]
        start, kept = self._count, [pick(one, new) for one in given]
        births = _Births(start, site, lanes.where(new), born[:, new], kept, pick(value, new))
        self._births.append(births)
        self._last_mark[site] = start
        self._count += births.lanes.count + 64  # small events take memory too
        return np.arange(start, start + births.lanes.count)

    def _through_memory(self, marks: _Marks, site: Site, lanes: Lanes, mark: Value) -> Value:
        """Stores `mark` where the instruction wrote, and adds to it the marks that it read."""
        for event in marks.accesses.get(site, ()):
            region = event.region
            memory = self.memory if region.space in ("global", "image") else marks.memory
            if region.storage not in memory:
                if event.kind == "read" or not mark.any():
                    continue
                memory[region.storage] = self._no_marks(region, lanes.batch)
            kept, mine = memory[region.storage], np.searchsorted(lanes.index, event.lanes.index)
            copy = {"local": event.lanes.slots, "private": event.lanes.index}.get(region.space, 0)
            steps = np.arange(max(event.size // GRAIN, 1))[:, None]
            at: Value = (
                copy,
                np.minimum((region.start + event.offsets) // GRAIN + steps, kept.shape[1] - 1),
            )
            mark = spread(mark, lanes.count).copy()
            if event.kind != "write":
                mark[mine] = np.maximum(mark[mine], kept[at].max(axis=0))
            if event.kind == "read":
                continue
            kept[at] = 0
            np.maximum.at(kept, at, np.broadcast_to(mark[mine], at[1].shape))  # lanes may share one
            if memory is self.memory:
                stored = dict.fromkeys(np.unique(mark[mine]).tolist(), site)
                self.writes.setdefault(region.storage, {}).update(stored)
        return mark

    def _no_marks(self, region: Region, batch: Batch) -> Array:
        copies = {"local": len(batch.groups), "private": batch.size}.get(region.space, 1)
        size = max(r.start + r.size for r in self.regions if r.storage == region.storage)
        size = region.image.data.nbytes if region.image else size
        return np.zeros((copies, size // GRAIN + 1), np.int32)


def _by_component(flags: Value, lanes: Lanes) -> Array:
    return np.atleast_2d(spread(flags, lanes.count))
