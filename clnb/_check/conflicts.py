"""Which accesses conflict, and what is kept of two that race."""

import functools
from dataclasses import dataclass

from .._simulator import events
from .._simulator.flow import Site
from .._simulator.regions import Region

FENCES = {"local": events.LOCAL_FENCE, "global": events.GLOBAL_FENCE, "image": events.IMAGE_FENCE}

# The roles of an access are "write", these atomic updates, and those that only read.
UPDATES = ("atomic", "min", "max")


@functools.cache
def conflict(one: str, other: str) -> bool:
    if "write" in (one, other):
        return True
    if (one in UPDATES) == (other in UPDATES):
        return False
    update, read = (one, other) if one in UPDATES else (other, one)
    return read not in ("atomic-load", "guess", f"before-{update}")


@dataclass(frozen=True)
class Side:
    site: Site
    verb: str  # "reads", "writes" or "atomically updates"
    region: Region
    item: int


@dataclass(frozen=True)
class Race:
    """An example. Its sides have the later line first, and on one line the reader."""

    sides: tuple[Side, Side]
    offset: int  # in the first side's region
    across_groups: bool
    at_once: bool  # both are one write, in the same pass of each loop
    harmless: bool  # and they write the same value

    @property
    def verbs(self) -> tuple[str, ...]:
        return tuple(side.verb for side in self.sides)

    @property
    def sites(self) -> frozenset[Site]:
        return frozenset(side.site for side in self.sides)

    @property
    def region(self) -> Region:
        return self.sides[0].region
