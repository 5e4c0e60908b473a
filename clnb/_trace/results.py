"""What a trace hands back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .._base.display import Shown, announce
from .._base.errors import Error
from .._base.words import line_name
from .._building.source import Source
from .._simulator.lanes import Grid
from .analysis import Analysis, Buffer, SiteTraffic
from .model import Model
from .recorder import KINDS, READ, WRITE
from .splits import SplitBranch
from .verdicts import SpeedVerdict, all_clear, judge

LineKey = int | tuple[str, int]
COUNTS = ("global_reads", "global_writes", "local_reads", "local_writes")


@dataclass(frozen=True)
class Line:
    """The traffic of one line, or of a whole launch, summed over the traced work-items."""

    global_reads: int = 0
    global_writes: int = 0
    local_reads: int = 0
    local_writes: int = 0
    atomics: int = 0
    coalescing: float = 1.0
    bank_conflict: int = 1
    divergence: float = 0.0

    @classmethod
    def of(cls, sites: Sequence[SiteTraffic], branches: Sequence[SplitBranch]) -> Line:
        counts = dict.fromkeys(COUNTS, 0)
        for site in sites:
            space = "local" if site.buffer.space == "local" else "global"
            if site.kind != "write":
                counts[f"{space}_reads"] += site.count
            if site.kind != "read":
                counts[f"{space}_writes"] += site.count
        fetched = sum(site.fetched for site in sites)
        return cls(
            **counts,
            atomics=sum(site.count for site in sites if site.kind == "atomic"),
            coalescing=sum(site.used for site in sites) / fetched if fetched else 1.0,
            bank_conflict=max((site.bank_conflict for site in sites), default=1),
            divergence=max((branch.splits / branch.decisions for branch in branches), default=0.0),
        )


class Lines(dict[LineKey, Line]):
    """The lines on which something happened. Any other line of the source is all zeros."""

    def __init__(self, active: dict[LineKey, Line], existing: set[LineKey]) -> None:
        super().__init__(active)
        self._existing = existing

    def __missing__(self, key: LineKey) -> Line:
        if key not in self._existing:
            raise KeyError(f"The source has no line {key!r}. Lines with traffic: {list(self)}.")
        return Line()


@dataclass(frozen=True)
class Traced:
    """Everything known of a launch's simulation. Line numbers are those of `source.text`."""

    source: Source
    grid: Grid
    model: Model
    analysis: Analysis = field(default_factory=Analysis)
    buffers: Sequence[Buffer] = ()
    barriers: Sequence[Sequence[int]] = ()  # for each group, the line of each one that it passed
    ran: frozenset[int] = frozenset()  # lines
    kernel_line: int = 0  # some line of the kernel's own body

    def locate(self, flat_line: int) -> tuple[str | None, int]:
        place = self.source.place(flat_line)
        return (place.file, place.line) if place else (None, 0)

    def line_name(self, flat_line: int) -> str:
        file, line = self.locate(flat_line)
        return line_name(line, file)

    def ids(self, items: np.ndarray) -> np.ndarray:
        """The global ids of work-items, as rows of x, y and z."""
        ids = np.zeros((len(items), 3), np.int64)
        ids[:, : len(self.grid.global_size)] = self.grid.global_id(items).T
        return ids

    def elements(self, accesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first element that each access touches, and how many."""
        itemsize = np.array([b.itemsize for b in self.buffers], np.int64)[accesses["variable"]]
        first = accesses["offset"] // itemsize
        return first, (accesses["offset"] + accesses["size"] - 1) // itemsize - first + 1


class TracePicture(Shown):
    """Work-items beside the elements that they touch."""

    def __init__(self, kernel: str, traced: Traced) -> None:
        self.kernel, self.record = kernel, traced


class LaunchTrace(Shown):
    """The memory traffic of one launch. Counts cover the traced work-items only."""

    def __init__(self, kernel: str, traced: Traced, complete: bool, notes: Sequence[str]) -> None:
        self.kernel = kernel
        self.complete = complete
        self.notes = list(notes)
        self.record = traced

    @property
    def traced(self) -> bool:
        """Whether any work-item was traced. If not, `notes` says why, and the counts raise."""
        return len(self.record.analysis.items) > 0

    @property
    def _analysis(self) -> Analysis:
        if not self.traced:
            raise Error(" ".join([f"{self.kernel} was not traced.", *self.notes]))
        return self.record.analysis

    @cached_property
    def lines(self) -> Lines:
        traced = self.record
        home = traced.locate(traced.kernel_line)[0]

        def key(flat_line: int) -> LineKey:
            file, line = traced.locate(flat_line)
            return line if file is None or file == home else (file, line)

        sites, branches = defaultdict(list), defaultdict(list)
        for site in self._analysis.sites:
            sites[site.line].append(site)
        for branch in self._analysis.branches:
            branches[branch.line].append(branch)
        active = {key(n): Line.of(sites[n], branches[n]) for n in sorted({*sites, *branches})}
        flat_lines = range(1, traced.source.text.count("\n") + 2)
        return Lines(active, {key(n) for n in flat_lines if traced.source.place(n)})

    @cached_property
    def total(self) -> Line:
        return Line.of(self._analysis.sites, self._analysis.branches)

    @property
    def barriers(self) -> int:
        """The most barriers that any work-group passed."""
        groups = np.unique(self._analysis.items // self.record.grid.group_size)
        return max(len(self.record.barriers[group]) for group in groups)

    @cached_property
    def work_items(self) -> np.recarray:
        """A row for each traced work-item: its global id and its counts."""
        items, accesses = self._analysis.items, self._analysis.accesses
        local = np.array([b.space == "local" for b in self.record.buffers], bool)
        local, kind = local[accesses["variable"]], accesses["kind"]
        counts = [
            np.bincount(accesses["item"][space & direction], minlength=items[-1] + 1)[items]
            for space in (~local, local)
            for direction in (kind != WRITE, kind != READ)
        ]
        return _table(
            dict(zip((*"xyz", *COUNTS), [*self.record.ids(items).T, *counts], strict=True))
        )

    @cached_property
    def accesses(self) -> np.recarray:
        """A row for each access, by phase and then by work-item."""
        traced, accesses = self.record, self._analysis.accesses
        buffers = np.array([(b.name, b.space) for b in traced.buffers], object).reshape(-1, 2)
        flat_lines = range(accesses["line"].max(initial=0) + 1)
        places = np.array([traced.locate(line) for line in flat_lines], object)
        element, elements = traced.elements(accesses)
        return _table(
            dict(zip("xyz", traced.ids(accesses["item"]).T, strict=True))
            | {
                "kind": np.array(KINDS, object)[accesses["kind"]],
                "buffer": buffers[accesses["variable"], 0],
                "space": buffers[accesses["variable"], 1],
                "element": element,
                "elements": elements,
                "file": places[accesses["line"], 0],
                "line": places[accesses["line"], 1].astype(int),
                "phase": accesses["phase"],
            }
        )

    @cached_property
    def verdicts(self) -> list[SpeedVerdict]:
        return judge(self._analysis, self.record.model, self.record.locate)

    @property
    def verdict(self) -> str:
        """The worst trouble, or that there is none."""
        return self.verdicts[0].message if self.verdicts else all_clear(self._analysis.sites)

    @property
    def picture(self) -> TracePicture:
        if not self._analysis.sites:
            raise Error(f"{self.kernel} touched no memory, so there is nothing to draw.")
        return TracePicture(self.kernel, self.record)

    def _ipython_display_(self) -> None:
        announce_launch(self)


class TraceListing(Shown):
    """A launch's verdicts and annotated source, without its picture."""

    def __init__(self, launch: LaunchTrace) -> None:
        self.launch = launch


def announce_launch(launch: LaunchTrace) -> None:
    """A front end shows one form of each output, so the table and the picture are two."""
    announce(TraceListing(launch))
    if launch.record.analysis.sites:
        announce(launch.picture)


def _table(columns: dict[str, np.ndarray]) -> np.recarray:
    fields = [(name, column.dtype) for name, column in columns.items()]
    return np.rec.fromarrays(list(columns.values()), dtype=fields)
