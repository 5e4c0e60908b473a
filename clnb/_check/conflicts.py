"""Which accesses conflict, and what is kept of two that race."""

import functools
from dataclasses import dataclass

from .._simulator import events
from .._simulator.flow import Site
from .._simulator.regions import Region

FENCES = {"local": events.LOCAL_FENCE, "global": events.GLOBAL_FENCE, "image": events.IMAGE_FENCE}

# The roles of an access are these, and those that only read.
WRITES = ("write", "overwritten", "copy-write")
UPDATES = ("atomic", "min", "max")
COPIES = ("copy-read", "copy-write")


@functools.cache
def conflict(one: str, other: str) -> bool:
    if one in WRITES or other in WRITES:
        return True
    return (one in UPDATES) != (other in UPDATES) and "atomic-load" not in (one, other)


@dataclass(frozen=True)
class Side:
    site: Site
    role: str
    region: Region
    item: int

    @property
    def verb(self) -> str:
        if self.role in UPDATES:
            return "atomically updates"
        return "writes" if self.role in WRITES else "reads"

    @property
    def is_copy(self) -> bool:
        return self.role in COPIES


@dataclass(frozen=True)
class Race:
    """An example. Its sides have the later line first, and on one line the reader."""

    sides: tuple[Side, Side]
    earlier: Side  # the one that the simulator ran first
    offset: int  # in the first side's region
    across_groups: bool
    at_once: bool  # both are one write, in the same pass of each loop
    harmless: bool  # and they write the same value

    @property
    def later(self) -> Side:
        first, second = self.sides
        return second if first is self.earlier else first

    @property
    def verbs(self) -> tuple[str, ...]:
        return tuple(side.verb for side in self.sides)

    @property
    def sites(self) -> frozenset[Site]:
        return frozenset(side.site for side in self.sides)

    @property
    def region(self) -> Region:
        return self.sides[0].region

    @property
    def fence(self) -> str:
        """The flag of a barrier that orders this memory."""
        space = self.region.space
        return f"CLK_{(space if space in FENCES else 'global').upper()}_MEM_FENCE"
