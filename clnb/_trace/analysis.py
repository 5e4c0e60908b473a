"""Applies the model to a recording, instruction by instruction."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.words import line_name
from .._building.c_types import VOID
from .._launch.launch import Launch
from .._launch.simulation import Simulation
from .._simulator.elements import Elements
from .._simulator.regions import Region
from .._simulator.values import Array
from .model import Model, bank_conflicts, contention, distinct_units, numbered
from .recorder import KINDS, AccessGroup, AccessRecorder, Visit
from .splits import SplitBranch, SplitMeter

# `variable` is a place in the list of buffers, and `kind` one in KINDS.
ACCESS = np.dtype(
    [(name, "i4") for name in ("item", "line", "phase", "kind", "variable", "size")]
    + [("offset", "i8")]
)
_USUAL = 0.6  # the share of neighbours that must be equally far apart for that to be the stride


@dataclass(frozen=True)
class Buffer:
    """An array or an image, in elements of the kernel's own type."""

    name: str
    space: str  # "global", "constant", "local" or "image"
    shape: tuple[int, ...]
    itemsize: int
    type_name: str = "element"


class SiteTraffic:
    """One instruction's accesses to one buffer, and what they cost."""

    used = fetched = 0
    needed = 0  # what would be fetched if the work-items used consecutive addresses
    bank_conflict = contention = 1
    padded_conflict = 1  # what `bank_conflict` would be with each row one element longer

    def __init__(
        self,
        place: AccessGroup,
        buffer: Buffer,
        moment: Array,
        accesses: Array,
        group_size: int,
        model: Model,
    ) -> None:
        group, local = np.divmod(accesses["item"], group_size)
        warp, lane = np.divmod(local, model.warp_size)
        request, offset = numbered(moment, group, warp), accesses["offset"].copy()
        self.line, self.kind, self.buffer, self.count = place.line, place.kind, buffer, len(offset)
        self.size, self.whole = place.size, place.whole
        size, costly = place.size, np.ones(request[-1] + 1, bool)
        if buffer.space == "global":
            sectors = distinct_units(request, offset, size, model.sector_bytes)
            needed = -(-np.bincount(request) * size // model.sector_bytes)
            costly = sectors > needed
            self.used = int(distinct_units(request, offset, size, 1).sum())
            self.fetched = int(sectors.sum()) * model.sector_bytes
            self.needed = int(np.minimum(needed, sectors).sum()) * model.sector_bytes
        elif buffer.space == "local":
            conflicts = bank_conflicts(request, lane, offset, size, model)
            costly = conflicts == conflicts.max()
            self.bank_conflict = int(conflicts.max())
            if len(buffer.shape) > 1:
                padded = offset + offset // (buffer.shape[-1] * buffer.itemsize) * buffer.itemsize
                self.padded_conflict = int(bank_conflicts(request, lane, padded, size, model).max())
        if place.kind == "atomic":
            self.contention = int(contention(request, offset).max())
        neighbours = (request[1:] == request[:-1]) & costly[request[1:]]
        # The bytes from one work-item's address to the next one's, if that is regular.
        self.stride = _usual(np.diff(offset)[neighbours])
        in_line = np.diff(offset) == np.diff(lane) * size
        if buffer.space == "global" and self.stride is None and in_line[neighbours].all():
            # The addresses follow the ids. The gaps are work-items that a branch has left out.
            self.needed = self.fetched


class Traced:
    """Everything known of a launch's simulation. Line numbers are those of `source.text`.

    Work-items are numbered group after group, x fastest within each.
    """

    def __init__(
        self, simulation: Simulation, recorder: AccessRecorder, meter: SplitMeter, model: Model
    ) -> None:
        self.source, self.grid, self.model = simulation.source, simulation.grid, model
        self.kernel_line = simulation.kernel_line  # some line of the kernel's own body
        group_size = self.grid.group_size
        self.items = np.arange(recorder.started * group_size)  # those traced
        self.buffers = [_buffer(region, simulation.launch) for region in recorder.regions]
        self.barriers, self.branches = recorder.barriers, meter.branches()
        self.ran = {site.line for block in meter.ran for site in block.sites} - {0}
        self.sites: list[SiteTraffic] = []
        self._parts: list[tuple[Array, Array]] = []  # moments and accesses
        for place in sorted(recorder.visits, key=lambda place: (place.line, place.instruction)):
            variable = recorder.regions.index(place.region)
            buffer = self.buffers[variable]
            moment, accesses = _table(place, variable, recorder.visits[place], group_size)
            self.sites.append(SiteTraffic(place, buffer, moment, accesses, group_size, model))
            self._parts.append((moment, accesses))

    @cached_property
    def accesses(self) -> np.ndarray:
        """By phase, then by work-item, then in order."""
        if not self._parts:
            return np.zeros(0, ACCESS)
        moment, accesses = map(np.concatenate, zip(*self._parts, strict=True))
        place = accesses["phase"].astype(np.int64) * len(self.items) + accesses["item"]
        return accesses.take(np.argsort(place * (moment.max() + 1) + moment))

    def on_line(self, line: int) -> tuple[list[SiteTraffic], list[SplitBranch]]:
        sites = [site for site in self.sites if site.line == line]
        return sites, [branch for branch in self.branches if branch.line == line]

    def locate(self, flat_line: int) -> tuple[str | None, int]:
        place = self.source.place(flat_line)
        return (place.file, place.line) if place else (None, 0)

    def line_name(self, flat_line: int) -> str:
        file, line = self.locate(flat_line)
        return line_name(line, file)

    def elements(self, accesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first element that each access touches, and how many."""
        itemsize = np.array([b.itemsize for b in self.buffers], np.int64)[accesses["variable"]]
        first = accesses["offset"] // itemsize
        return first, (accesses["offset"] + accesses["size"] - 1) // itemsize - first + 1


def _buffer(region: Region, launch: Launch) -> Buffer:
    if region.argument is None:
        array = Elements(region)
        return Buffer(region.name, region.space, array.shape or (1,), array.bytes)
    argument = launch.arguments[region.argument]
    parameter, shape = argument.parameter, argument.shape or (0,)
    if parameter.ctype is None:
        return Buffer(parameter.name, "image", shape, argument.nbytes // math.prod(shape), "pixel")
    element = parameter.ctype
    if element is VOID and argument.nbytes:  # it is counted in the array's own elements
        return Buffer(parameter.name, region.space, shape, argument.nbytes // math.prod(shape))
    return Buffer(parameter.name, region.space, shape, element.size, element.name)


def _table(
    place: AccessGroup, variable: int, visits: list[Visit], group_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each access and its moment, by moment and then by work-item."""
    moments = [visit.moment for visit in visits]
    moment = np.repeat(moments, [len(visit.items) for visit in visits])
    accesses = np.empty(len(moment), ACCESS)
    accesses[...] = 0, place.line, 0, KINDS.index(place.kind), variable, place.size, 0
    accesses["item"] = np.concatenate([visit.items for visit in visits])
    accesses["offset"] = np.concatenate([visit.offsets for visit in visits])
    accesses["phase"] = np.concatenate([v.phases[v.items // group_size] for v in visits])
    if len(set(moments)) < len(moments):  # some work-items faulted, and the others did not
        order = np.lexsort((accesses["item"], moment))
        moment, accesses = moment[order], accesses[order]
    return moment, accesses


def _usual(gaps: np.ndarray) -> int | None:
    values, counts = np.unique(gaps, return_counts=True)
    if not len(gaps) or counts.max() < _USUAL * len(gaps):
        return None
    return int(values[counts.argmax()])
