"""Which work-groups to check, and in what order."""

import numpy as np

from .._simulator.engine import BATCH_LANES
from .._simulator.lanes import Grid
from .._simulator.values import Array


def choose_groups(grid: Grid, work_items: int) -> Array:
    """As many as the limit allows. Those where bugs gather come first, in case time runs out."""
    count = min(max(work_items // grid.group_size, 1), grid.group_count)
    first = _spread(grid, min(count, max(BATCH_LANES // grid.group_size, 1)))
    rest = np.arange(count)
    rest[count // 2 :] += grid.group_count - count  # from both ends
    return np.concatenate([first, rest[~np.isin(rest, first)]])[:count]


def _spread(grid: Grid, count: int) -> Array:
    """Groups from both ends, the edges and the middle.

    They come in runs of neighbours, because most races across groups are between neighbours.
    """
    total, row, steps = grid.group_count, grid.groups[0], np.arange(count)
    if count == total:
        return steps
    walks = [steps, total - 1 - steps]
    if row < total:
        walks += [row + steps, row - 1 - steps, total - row + steps]
    turns = np.column_stack([*walks, total // 2 + steps]).ravel()
    turns = turns[(turns >= 0) & (turns < total)]
    return turns[np.sort(np.unique(turns, return_index=True)[1])[:count]]
