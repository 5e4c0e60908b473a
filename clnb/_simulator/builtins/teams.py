"""The lanes of a call, laid out with one row for each work-group or sub-group."""

import numpy as np

from ..lanes import Lanes
from .arrays import Array


class Teams:
    """Each work-group is cut into teams of `size` work-items. Its last team may be smaller."""

    def __init__(self, lanes: Lanes, size: int) -> None:
        self.size = size
        self.position = lanes.local % size
        numbers = lanes.slots * lanes.batch.grid.group_size + lanes.local - self.position
        self.is_first = np.diff(numbers, prepend=-1) != 0  # among the lanes that are here
        self.team = np.cumsum(self.is_first) - 1

    def rows(self, values: Array, absent: object) -> Array:
        """Shape `(..., teams, size)`, with `absent` for the work-items that are not here."""
        rows = np.full((*values.shape[:-1], self.team[-1] + 1, self.size), absent, values.dtype)
        rows[..., self.team, self.position] = values
        return rows

    def at(self, rows: Array, position: Array | int) -> Array:
        """For each lane, one entry of its own team's row."""
        return rows[..., self.team, position]

    def first(self, values: Array) -> Array:
        """For each lane, the value of the first lane of its team."""
        return values if values.shape[-1] == 1 else values[..., self.is_first][..., self.team]
