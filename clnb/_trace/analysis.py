"""Applies the model to a recording, instruction by instruction."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .model import Model, bank_conflicts, contention, distinct_units, numbered
from .recorder import KINDS, AccessGroup, AccessRecorder, Visit
from .splits import SplitBranch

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


@dataclass(frozen=True)
class SiteTraffic:
    """One instruction's accesses to one buffer. Lines are those of the flat text."""

    line: int
    buffer: Buffer
    kind: str
    count: int
    size: int  # of one access, in bytes
    whole: int  # the bytes that the source moves at once, which may take several accesses
    stride: int | None  # bytes from one work-item's address to the next one's, if that is regular
    used: int = 0
    fetched: int = 0
    needed: int = 0  # what would be fetched if the work-items used consecutive addresses
    bank_conflict: int = 1
    padded_conflict: int = 1  # what `bank_conflict` would be with each row one element longer
    contention: int = 1


@dataclass(frozen=True)
class Analysis:
    """Work-items are numbered group after group, x fastest within each."""

    items: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # those traced
    sites: list[SiteTraffic] = field(default_factory=list)
    branches: list[SplitBranch] = field(default_factory=list)
    parts: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)  # moments, accesses

    @cached_property
    def accesses(self) -> np.ndarray:
        """By phase, then by work-item, then in order."""
        if not self.parts:
            return np.zeros(0, ACCESS)
        moment, accesses = map(np.concatenate, zip(*self.parts, strict=True))
        place = accesses["phase"].astype(np.int64) * len(self.items) + accesses["item"]
        return accesses.take(np.argsort(place * (moment.max() + 1) + moment))


def analyse(
    recorder: AccessRecorder,
    buffers: list[Buffer],
    branches: list[SplitBranch],
    group_size: int,
    model: Model,
) -> Analysis:
    """`buffers` describes each of the recorder's regions."""
    sites, parts = [], []
    for place in sorted(recorder.visits, key=lambda place: (place.line, place.instruction)):
        variable = recorder.regions.index(place.region)
        moment, accesses = _table(place, variable, recorder.visits[place], group_size)
        group, local = np.divmod(accesses["item"], group_size)
        warp, lane = np.divmod(local, model.warp_size)
        request, offset = numbered(moment, group, warp), accesses["offset"].copy()
        sites.append(_site(place, buffers[variable], request, lane, offset, model))
        parts.append((moment, accesses))
    return Analysis(np.arange(recorder.started * group_size), sites, branches, parts)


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


def _site(
    place: AccessGroup,
    buffer: Buffer,
    request: np.ndarray,
    lane: np.ndarray,
    offset: np.ndarray,
    model: Model,
) -> SiteTraffic:
    size = place.size
    costs: dict[str, int] = {}
    costly = np.ones(request[-1] + 1, bool)
    if buffer.space == "global":
        sectors = distinct_units(request, offset, size, model.sector_bytes)
        needed = -(-np.bincount(request) * size // model.sector_bytes)
        costly = sectors > needed
        costs["used"] = int(distinct_units(request, offset, size, 1).sum())
        costs["fetched"] = int(sectors.sum()) * model.sector_bytes
        costs["needed"] = int(np.minimum(needed, sectors).sum()) * model.sector_bytes
    elif buffer.space == "local":
        conflicts = bank_conflicts(request, lane, offset, size, model)
        costly = conflicts == conflicts.max()
        costs["bank_conflict"] = int(conflicts.max())
        if len(buffer.shape) > 1:
            padded = offset + offset // (buffer.shape[-1] * buffer.itemsize) * buffer.itemsize
            costs["padded_conflict"] = int(bank_conflicts(request, lane, padded, size, model).max())
    if place.kind == "atomic":
        costs["contention"] = int(contention(request, offset).max())
    neighbours = (request[1:] == request[:-1]) & costly[request[1:]]
    stride = _usual(np.diff(offset)[neighbours])
    in_line = np.diff(offset) == np.diff(lane) * size
    if buffer.space == "global" and stride is None and in_line[neighbours].all():
        # The addresses follow the ids. The gaps are work-items that a branch has left out.
        costs["needed"] = costs["fetched"]
    return SiteTraffic(
        place.line, buffer, place.kind, len(offset), size, place.whole, stride, **costs
    )


def _usual(gaps: np.ndarray) -> int | None:
    values, counts = np.unique(gaps, return_counts=True)
    if not len(gaps) or counts.max() < _USUAL * len(gaps):
        return None
    return int(values[counts.argmax()])
