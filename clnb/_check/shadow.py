"""Who last touched each part of an array, and which of those accesses a barrier has ordered.

An access is kept as a stamp: its work-item's serial number, above 32 bits for its moment. Moments
count from 1, and grow at each barrier. A stamp of 0 is no access.
"""

import numpy as np

from .._simulator.events import Barrier
from .._simulator.lanes import SUB_GROUP_SIZE, Batch
from .._simulator.values import Array

MOMENT_BITS = 32
MOMENT = (1 << MOMENT_BITS) - 1
LARGEST_CELL = 8


class Order:
    """What the lanes of one batch have waited for, in one kind of memory."""

    def __init__(self, batch: Batch, first: int) -> None:
        self.batch, self.first = batch, first  # the serial number of its first lane
        self._waited: dict[str, Array] = {}  # by scope: each lane's first moment after a barrier

    def note(self, barrier: Barrier, moment: int) -> None:
        if barrier.scope not in self._waited:
            self._waited[barrier.scope] = np.zeros(self.batch.size, np.int64)
        lanes = barrier.lanes
        self._waited[barrier.scope][slice(None) if lanes.whole else lanes.index] = moment

    def stamps(self, lanes: Array, moment: int) -> Array:
        return (lanes << MOMENT_BITS) + (self.first << MOMENT_BITS | moment)

    def unordered(self, stamps: Array, lanes: Array) -> Array:
        """Which of these earlier accesses nothing keeps before what each lane does now."""
        others = (stamps >> MOMENT_BITS) - self.first
        loose = (stamps != 0) & (others != lanes)
        for scope, waited in self._waited.items() if loose.any() else ():
            local = self.batch.local[lanes]
            theirs = others - lanes + local
            ordered = theirs.view(np.uint64) < self.batch.grid.group_size
            if scope == "sub-group":
                ordered &= theirs // SUB_GROUP_SIZE == local // SUB_GROUP_SIZE
            loose &= ~ordered | (stamps & MOMENT >= waited[lanes])
        return loose


class Shadow:
    """For each cell and each role, such as "read", the lowest and the highest unordered stamp.

    Two are enough. Whoever races with any of the accesses races with one of these, because
    work-groups and sub-groups are runs of serial numbers. A cell is as large as the accesses allow.
    """

    def __init__(self, size: int) -> None:
        self.size = -(-size // LARGEST_CELL) * LARGEST_CELL
        self.cell = LARGEST_CELL
        self.tables: dict[str, Array] = {}  # their second row is 0 where one stamp is enough
        self._values: Array | None = None  # the bytes that were last written

    def fit(self, bits: int) -> int:
        """The cell for accesses whose offsets and sizes have only these bits."""
        return min(self.cell, bits & -bits)

    def split(self, cell: int) -> None:
        if cell < self.cell:
            for role, table in self.tables.items():
                self.tables[role] = table.repeat(self.cell // cell, axis=1)
            self.cell = cell

    def table(self, role: str) -> Array:
        if role not in self.tables:
            self.tables[role] = np.zeros((2, self.size // self.cell), np.int64)
        return self.tables[role]

    @property
    def values(self) -> Array:
        if self._values is None:
            self._values = np.zeros(self.size, np.uint8)
        return self._values.view(f"u{self.cell}")

    def add(
        self, role: str, cells: Array, stamps: Array, rivals: list[tuple[Array, Array]]
    ) -> Array | None:
        """`rivals` are the role's own stamps at these cells, each with whether it is unordered.

        If several lanes share a cell, gives the stamp of the first at each lane's.
        """
        lowest, highest = self.table(role)
        lowest[cells[::-1]] = stamps[::-1]  # of several, the last stays
        firsts = lowest.take(cells)
        shared = (firsts != stamps).any()
        low = high = stamps
        for old, unordered in rivals:
            low = np.where(unordered, np.minimum(low, old), low)
            high = np.where(unordered, np.maximum(high, old), high)
        if rivals:
            lowest[cells[::-1]] = low[::-1]
        # Memory that is never written takes no room.
        if rivals or shared or highest.take(cells).any():
            highest[cells] = high
        return firsts if shared else None

    def unordered(
        self, role: str, cells: Array, lanes: Array, order: Order
    ) -> list[tuple[Array, Array]]:
        """The role's stamps at these cells, each with a mask of those that are unordered."""
        found = []
        for row in self.tables.get(role, ()):
            stamps = row.take(cells)
            if not stamps.any():
                break
            if (mask := order.unordered(stamps, lanes)).any():
                found.append((stamps, mask))
        return found
