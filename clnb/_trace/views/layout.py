"""Lays a trace out as grids of work-items and of elements, for the still and the live picture."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..results import Traced

MOST_ACCESSES = 80_000
_WRAP = 32  # squares in a row of a 1-D grid
_WHOLE_AXIS = 64  # a longer axis is drawn only around what was touched,
_AROUND = 8  # in blocks of this many,
_LONGEST_AXIS = 160  # and no longer than this.
GAP = -1


@dataclass(frozen=True)
class CellGrid:
    """A 2-D arrangement of numbered things: number = row × width + column."""

    name: str
    caption: str
    shape: tuple[int, ...]
    width: int
    rows: list[int]  # those drawn, with GAP where some are left out
    columns: list[int]
    clipped: bool = False
    local: bool = False
    itemsize: int = 0

    @property
    def square(self) -> int:
        """The side of a square, in CSS pixels."""
        return max(4, min(22, 256 // max(len(self.rows), len(self.columns))))

    @property
    def labels(self) -> dict[str, list[tuple[int, str]]]:
        """Indices to write along the edges, by position, spaced so that they do not collide."""

        def spaced(axis: list[int], pixels: int) -> list[tuple[int, int]]:
            every = 2 ** max(0, math.ceil(math.log2(pixels / self.square)))
            found: list[tuple[int, int]] = []
            for position, index in enumerate(axis):
                if index != GAP and (not found or position - found[-1][0] >= every):
                    found.append((position, index))
            return found

        def row_name(row: int) -> str:
            if len(self.shape) == 1:
                return str(row * self.width)
            return ",".join(str(n) for n in np.unravel_index(row, self.shape[:-1]))

        columns = spaced(self.columns, 14 + 6 * len(str(max(self.columns))))
        return {
            "rows": [(position, row_name(row)) for position, row in spaced(self.rows, 18)],
            "columns": [(position, str(column)) for position, column in columns],
        }


@dataclass(frozen=True)
class PictureLayout:
    """`touches` has a row for each element that a work-item touches on a line in a phase."""

    items: CellGrid  # numbered by global id less the launch's offset, x fastest
    buffers: list[CellGrid]
    numbers: np.ndarray  # for each work-item drawn, its number in `items`
    groups: np.ndarray
    warps: np.ndarray
    # item (an index of `numbers`), buffer, element, kind, line, phase
    touches: dict[str, np.ndarray]
    lines: list[str]
    phases: list[str]
    notes: list[str]


def lay_out(traced: Traced) -> PictureLayout:
    launched, notes = traced.grid, []
    group_size = launched.group_size
    items, accesses = traced.analysis.items, traced.analysis.accesses

    # Whole groups, for as long as the browser can bear them.
    first, count = traced.elements(accesses)
    fitting = np.cumsum(np.bincount(accesses["item"] // group_size, count)) <= MOST_ACCESSES
    if not fitting.all():
        last_group = max(int(fitting.sum()) - 1, accesses["item"].min() // group_size)
        items = items[items // group_size <= last_group]
        count = np.where(accesses["item"] // group_size <= last_group, count, 0)
        count = np.diff(np.minimum(np.cumsum(count), MOST_ACCESSES), prepend=0)
        notes.append(f"Only the first {count.sum():,} accesses are drawn.")
    row = np.repeat(np.arange(len(accesses)), count)
    element = first[row] + np.arange(len(row)) - np.repeat(np.cumsum(count) - count, count)
    accesses = accesses[row]

    lengths = np.array([math.prod(buffer.shape) for buffer in traced.buffers])
    inside = (element >= 0) & (element < lengths[accesses["variable"]])
    if not inside.all():
        notes.append("Accesses outside their array are not drawn.")
    accesses, element = accesses[inside], element[inside]
    used, first_use, buffer = np.unique(
        accesses["variable"], return_index=True, return_inverse=True
    )
    order = np.argsort(first_use)  # so that the data flow from left to right
    used, buffer = used[order], np.argsort(order)[buffer]
    lines, line = np.unique(accesses["line"], return_inverse=True)
    phases, phase = np.unique(accesses["phase"], return_inverse=True)
    touches = {
        "item": np.searchsorted(items, accesses["item"]),
        "buffer": buffer,
        "element": element,
        "kind": accesses["kind"],
        "line": line,
        "phase": phase,
    }

    grids = []
    for index, found in enumerate(traced.buffers[n] for n in used):
        local = found.space == "local"
        size = " × ".join(f"{n:,}" for n in found.shape)
        caption = f"{found.space}, {size}" + (", one for each group" if local else "")
        grid = _grid(found.name, caption, found.shape, element[buffer == index])
        grids.append(replace(grid, local=local, itemsize=found.itemsize))
    ids = traced.ids(items)[:, : len(launched.global_size)] - launched.offset
    shape = launched.global_size[::-1]
    numbers = np.ravel_multi_index(tuple(ids.T[::-1]), shape)
    sizes = [" × ".join(f"{n:,}" for n in size) for size in (shape[::-1], launched.local_size)]
    item_grid = _grid("work-items", "{} in groups of {}".format(*sizes), shape, numbers)
    if clipped := [grid.name for grid in (item_grid, *grids) if grid.clipped]:
        notes.append(f"Too large to draw whole: {', '.join(clipped)}.")

    groups, place = np.divmod(items, group_size)
    barriers = max(traced.barriers, key=len)
    return PictureLayout(
        items=item_grid,
        buffers=grids,
        numbers=numbers,
        groups=groups,
        warps=groups * group_size + place // traced.model.warp_size,
        touches=touches,
        lines=[traced.line_name(int(n)) for n in lines],
        phases=[_phase_name(traced, int(n), list(barriers)) for n in phases],
        notes=notes,
    )


def _phase_name(traced: Traced, phase: int, barriers: list[int]) -> str:
    if not barriers:
        return "the whole kernel"
    if phase == 0:
        return f"before the first barrier ({traced.line_name(barriers[0])})"
    return f"after barrier {phase} ({traced.line_name(barriers[phase - 1])})"


def _grid(name: str, caption: str, shape: tuple[int, ...], touched: np.ndarray) -> CellGrid:
    shape = shape or (1,)
    width = min(shape[0], _WRAP) if len(shape) == 1 else shape[-1]
    rows, rows_clipped = _axis(-(-math.prod(shape) // width), touched // width)
    columns, columns_clipped = _axis(width, touched % width)
    return CellGrid(name, caption, shape, width, rows, columns, rows_clipped or columns_clipped)


def _axis(length: int, touched: np.ndarray) -> tuple[list[int], bool]:
    if length <= _WHOLE_AXIS:
        return list(range(length)), False
    for around in (_AROUND, 1):
        blocks = np.unique(touched // around).tolist()
        if len(blocks) * (around + 1) <= _LONGEST_AXIS:
            break
    drawn: list[int] = []
    for block in blocks:
        if len(drawn) + around >= _LONGEST_AXIS:
            return [*drawn, GAP], True
        if block * around > (drawn[-1] + 1 if drawn else 0):
            drawn.append(GAP)
        drawn += range(block * around, min(length, (block + 1) * around))
    if drawn[-1] < length - 1:
        drawn.append(GAP)
    return drawn, False
