"""Run some work-groups of a launch as if the rest were there.

The simulator is given a smaller launch, with the chosen groups side by side along x. A prelude
to the source replaces the work-item functions, so the kernel sees the ids and sizes of the full
launch. `Sample.work_item` and `Sample.group` translate the simulator's ids back.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

Ids = tuple[int, ...]


class Grid(Protocol):
    """The part of a launch's geometry that sampling reads."""

    @property
    def global_size(self) -> Ids: ...
    @property
    def local_size(self) -> Ids: ...
    @property
    def global_offset(self) -> Ids | None: ...


@dataclass(frozen=True)
class Sample:
    """Work-groups chosen from a launch. `chosen` numbers them with x fastest, in rising order."""

    global_size: Ids
    local_size: Ids
    global_offset: Ids
    chosen: Sequence[int]

    @property
    def group_counts(self) -> Ids:
        return _group_counts(self)

    @property
    def total_groups(self) -> int:
        return math.prod(self.group_counts)

    @property
    def work_items(self) -> int:
        """How many work-items run."""
        return len(self.chosen) * math.prod(self.local_size)

    @property
    def complete(self) -> bool:
        return len(self.chosen) == self.total_groups

    @property
    def remapped(self) -> bool:
        # Oclgrind misnames the work-items of a race under an offset, so it is never given one.
        return not self.complete or any(self.global_offset)

    @property
    def launch_size(self) -> Ids:
        """The global size to give the simulator, with the same local size and no offset."""
        if not self.remapped:
            return self.global_size
        return (len(self.chosen) * self.local_size[0], *self.local_size[1:])

    def group(self, simulated: Sequence[int]) -> Ids:
        """The group id that the kernel saw, given the simulator's."""
        if not self.remapped:
            return tuple(simulated[: len(self.local_size)])
        number, ids = self.chosen[simulated[0]], []
        for count in self.group_counts:
            number, position = divmod(number, count)
            ids.append(position)
        return tuple(ids)

    def work_item(self, simulated: Sequence[int]) -> Ids:
        """The global id that the kernel saw, given the simulator's."""
        pairs = list(zip(simulated, self.local_size, strict=False))
        group = self.group([position // size for position, size in pairs])
        return tuple(
            offset + first * size + position % size
            for offset, first, (position, size) in zip(
                self.global_offset, group, pairs, strict=True
            )
        )

    @property
    def prelude(self) -> str:
        """OpenCL C to put in front of the source. It touches private memory only."""
        if not self.remapped:
            return ""
        counts = self.group_counts
        strides = [math.prod(counts[:axis]) for axis in range(len(counts))]
        gaps = "".join(
            f" + (g >= {position}) * {number - before - 1}UL"
            for position, (before, number) in enumerate(
                zip([-1, *self.chosen], self.chosen, strict=False)
            )
            if number - before > 1
        )
        return _PRELUDE.format(
            gaps=gaps,
            stride=_by_dimension(strides, 1),
            count=_by_dimension(counts, 1),
            size=_by_dimension(self.global_size, 1),
            offset=_by_dimension(self.global_offset, 0),
        )


_PRELUDE = """\
size_t clnb_num_groups(uint d) {{ return {count}; }}
size_t clnb_global_size(uint d) {{ return {size}; }}
size_t clnb_global_offset(uint d) {{ return {offset}; }}
size_t clnb_group_id(uint d) {{
    size_t g = get_group_id(0);
    return (g{gaps}) / ({stride}) % ({count});
}}
size_t clnb_global_id(uint d) {{
    return ({offset}) + clnb_group_id(d) * (d < 3 ? get_local_size(d) : 1) + get_local_id(d);
}}
size_t clnb_global_linear_id(void) {{
    size_t id = 0;
    for (int d = 2; d >= 0; d--)
        id = id * clnb_global_size(d) + clnb_global_id(d) - clnb_global_offset(d);
    return id;
}}
#define get_num_groups clnb_num_groups
#define get_global_size clnb_global_size
#define get_global_offset clnb_global_offset
#define get_group_id clnb_group_id
#define get_global_id clnb_global_id
#define get_global_linear_id clnb_global_linear_id
"""


def first_groups(grid: Grid, count: int) -> Sample:
    """The first `count` work-groups, or all if there are no more."""
    return _sample(grid, range(min(count, math.prod(_group_counts(grid)))))


def spread_groups(grid: Grid, count: int) -> Sample:
    """`count` work-groups from where bugs gather: both ends, the edges and the middle.

    They come in runs of neighbours, because most races across groups are between neighbours.
    """
    counts = _group_counts(grid)
    total, row = math.prod(counts), counts[0]
    if count >= total:
        return _sample(grid, range(total))
    walks = [range(total), range(total - 1, -1, -1)]
    if row < total:
        walks += [range(row, total), range(row - 1, -1, -1), range(total - row, total)]
    walks.append(range(total // 2, total))
    chosen: set[int] = set()
    for step in range(count):
        for walk in walks:
            if step < len(walk) and len(chosen) < count:
                chosen.add(walk[step])
    return _sample(grid, tuple(sorted(chosen)))


def _sample(grid: Grid, chosen: Sequence[int]) -> Sample:
    offset = grid.global_offset or (0,) * len(grid.global_size)
    return Sample(tuple(grid.global_size), tuple(grid.local_size), tuple(offset), chosen)


def _group_counts(grid: Grid) -> Ids:
    return tuple(n // size for n, size in zip(grid.global_size, grid.local_size, strict=True))


def _by_dimension(values: Sequence[int], beyond: int) -> str:
    return "".join(f"d == {d} ? {value}UL : " for d, value in enumerate(values)) + f"{beyond}UL"
