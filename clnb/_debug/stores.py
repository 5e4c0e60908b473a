"""What a recording is made of: stores of bytes, and the steps that touch them.

Every variable and array is a store, so one replay serves them all.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._clang.debug_info import DebugType, Variable
from .._simulator.flow import Frame, Loop, Site
from .._simulator.lanes import Grid
from .._simulator.regions import Region
from .._simulator.values import Array
from .c_values import as_python


class Chosen:
    """The work-groups that are recorded. Their work-items are *rows*, counted from 0."""

    def __init__(self, grid: Grid, groups: Sequence[int] | Array) -> None:
        self.grid, self.groups = grid, np.unique(groups)
        self.count = len(self.groups) * grid.group_size

    def rows_of(self, items: Array) -> Array:
        """-1 for a work-item that is not recorded."""
        groups, local = np.divmod(items, self.grid.group_size)
        slots = np.searchsorted(self.groups, groups).clip(max=len(self.groups) - 1)
        return np.where(self.groups[slots] == groups, slots * self.grid.group_size + local, -1)

    def items_of(self, rows: Array) -> Array:
        slots, local = np.divmod(rows, self.grid.group_size)
        return self.groups[slots] * self.grid.group_size + local


@dataclass(frozen=True)
class Window:
    """The part of a large array that is shown, with the array seen as rows of `width` elements."""

    width: int
    top: int
    left: int
    rows: int
    columns: int

    def holds(self, elements: Array) -> Array:
        row, column = np.divmod(elements, self.width)
        down = (row >= self.top) & (row < self.top + self.rows)
        return down & (column >= self.left) & (column < self.left + self.columns)

    def part_of(self, elements: Array) -> Array:
        table = elements.reshape(-1, self.width, *elements.shape[1:])
        return table[self.top :, self.left :][: self.rows, : self.columns]


@dataclass(eq=False)
class Store:
    """A private store has a copy for each row, and a local one for each chosen group."""

    name: str
    space: str
    type: DebugType  # of one element
    shape: tuple[int, ...]
    size: int  # the bytes of one copy
    initial: Array | None = None  # None is unset
    window: Window | None = None  # None is all of it

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def copies(self, chosen: Chosen) -> int:
        return {"private": chosen.count, "local": len(chosen.groups)}.get(self.space, 1)

    def copy_of(self, rows: Array, chosen: Chosen) -> Array:
        if self.space == "local":
            return rows // chosen.grid.group_size
        return rows if self.space == "private" else np.zeros_like(rows)


@dataclass(eq=False, slots=True)
class Touch:
    """Work-items touched `size` bytes each. `data` and `unset` have a row each, or one for all."""

    kind: str  # "write", "declare" (all of it becomes unset), "read" or "outside"
    store: Store
    at: Array  # in bytes, counted through all the copies; "outside" counts from one's start
    items: Array
    size: int
    lines: Array  # of each work-item, or one for all
    data: Array | None = None
    unset: Array | None = None

    @property
    def changes(self) -> bool:
        return self.kind in ("write", "declare")


@dataclass(eq=False, slots=True)
class Pass:
    """One time round a loop. Those of one visit to the loop have the same `first`."""

    loop: Loop
    number: int
    parent: "Pass | None"
    first: "Pass | None" = None


@dataclass(eq=False, slots=True)
class RecordedStep:
    """Some rows ran a line together, or what was left of it after a branch or a call."""

    site: Site
    line: int
    rows: Array
    fresh: Array  # which of the rows begin a pass over the line
    sites: set[Site] = field(default_factory=set)
    touches: list[Touch] = field(default_factory=list)
    loop_pass: Pass | None = None
    barrier: bool = False
    ends: bool = False
    conditions: list["Condition"] = field(default_factory=list)
    troubled: list[Array] = field(default_factory=list)  # work-items that did something undefined


@dataclass(frozen=True)
class Condition:
    """What some rows found the condition of an `if` or a loop to be."""

    after: int  # how many of the step's touches came before it
    of: str  # "if", "for", "while" or "do"
    holds: bool
    rows: Array


class VariableHome(NamedTuple):
    """Where a variable lives."""

    variable: Variable
    store: Store
    offset: int = 0


class ReplayedMemory:
    """The stores after the steps that have been applied."""

    def __init__(self, chosen: Chosen) -> None:
        self.chosen = chosen
        # Each function's variables at its latest step, where `Recording.play` keeps them.
        self.homes: dict[Frame, list[VariableHome]] = {}
        self._held: dict[Store, tuple[Array, Array]] = {}

    def of(self, store: Store) -> tuple[Array, Array]:
        """The bytes of each copy, and which of them are unset."""
        if store not in self._held:
            data = np.zeros((store.copies(self.chosen), store.size), np.uint8)
            if store.initial is not None:
                data[:] = store.initial
            self._held[store] = data, np.full(data.shape, store.initial is None)
        return self._held[store]

    def value(self, home: VariableHome, row: int, regions: Sequence[Region]) -> Any:
        """What one work-item's variable holds, as `as_python` gives it."""
        copy = home.store.copy_of(np.array(row), self.chosen)
        data, unset = (part[copy, home.offset :] for part in self.of(home.store))
        return as_python(home.variable.type.plain, data, unset, regions)

    def apply(self, touches: list[Touch]) -> None:
        for touch in (touch for touch in touches if touch.changes):
            data, unset = (part.reshape(-1) for part in self.of(touch.store))
            at = touch.at[:, None] + np.arange(touch.size)
            data[at] = 0 if touch.data is None else touch.data
            unset[at] = touch.data is None if touch.unset is None else touch.unset
