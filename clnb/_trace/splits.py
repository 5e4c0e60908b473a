"""What it costs a warp to split at a branch: who waits, and for how long."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from .._simulator import events
from .._simulator.flow import Block
from .._simulator.lanes import Lanes
from .model import run_starts

# In unoptimised instructions.
_NOTHING = 1  # the jump of a bare return or continue
_DEFAULT_VALUE = 8  # tile[l] = 0
_ONE_STATEMENT = 24


class SplitBranch:
    """One jump of the source, and how it split warps over the whole run."""

    def __init__(self, line: int, items: int, warps: int) -> None:
        self.line = line
        self.passes = np.zeros(items, np.int32)
        self.has_decided, self.has_split = np.zeros((2, warps), bool)  # of each warp
        self.decisions = self.splits = self.waits = self.lesser = self.longest = 0
        self.loops, self.in_order = False, True
        self.waiting = 0.0  # the share of all work-items' time that they spend waiting here

    @property
    def is_guard(self) -> bool:
        """Whether it only lets some work-items off, so that no other order of work would help."""
        cuts_off = self.lesser <= _DEFAULT_VALUE and self.in_order
        brief = self.lesser <= _NOTHING and self.longest <= _ONE_STATEMENT
        return not self.loops and (cuts_off or (brief and self.decisions == self.has_decided.sum()))


@dataclass
class _Split:
    """The work-items of the warps that split at one moment, until they meet again."""

    tally: SplitBranch
    items: np.ndarray
    ways: np.ndarray
    steps: np.ndarray  # that each had taken then
    passes: np.ndarray


class SplitMeter(events.Observer):
    """For the first `groups` work-groups. It stops the run after `most` blocks."""

    def __init__(self, groups: int, warp_size: int, most: int) -> None:
        self.ran: set[Block] = set()
        self._groups, self._warp_size, self._room = groups, warp_size, most
        self._tallies: dict[int, SplitBranch] = {}
        self._apart: dict[Block | None, list[_Split]] = defaultdict(list)  # by where they meet
        self._lanes: Lanes | None = None
        self._time = self._owed = 0

    def start(self, setting: events.Setting) -> None:
        self._meets = setting.flow.post_dominators
        size, self._row = setting.grid.group_size, setting.grid.local_size[0]
        group, local = np.divmod(np.arange(self._groups * size), size)
        self._warp_of = group * -(-size // self._warp_size) + local // self._warp_size
        self._widths = np.bincount(self._warp_of)
        self._steps = np.zeros(len(group), np.int64)

    def block(self, block: Block, lanes: Lanes) -> None:
        self._room -= 1
        if self._room < 0:
            raise events.Stop("steps", loop=block.loop)
        if lanes is not self._lanes or block in self._apart:
            self._settle()
            self._lanes, warps = lanes, self._warp_of[lanes.items]
            self._warps = warps[run_starts(warps)]
            for split in self._apart.pop(block, ()):
                self._close(split)
        self.ran.add(block)
        self._owed += len(block.sites)

    def branch(self, event: events.Branch) -> None:
        site, items = event.site, event.lanes.items
        tally = self._tallies.get(id(site.instruction))
        if tally is None:
            tally = SplitBranch(site.line, len(self._steps), len(self._widths))
            self._tallies[id(site.instruction)] = tally
        tally.passes[items] += 1
        tally.decisions += len(self._warps)
        tally.has_decided[self._warps] = True
        if len(event.ways) == 1:
            return
        ways = np.zeros(len(items), np.int64)
        for number, (_, part) in enumerate(event.ways):
            ways[np.searchsorted(items, part.items)] = number
        warps, is_split = self._warp_of[items], np.zeros(len(self._widths), bool)
        is_split[warps[1:][(np.diff(ways) != 0) & (np.diff(warps) == 0)]] = True
        if is_split.any():
            self._settle()
            tally.splits += int(is_split.sum())
            tally.has_split |= is_split
            items, ways = items[is_split[warps]], ways[is_split[warps]]
            split = _Split(tally, items, ways, self._steps[items], tally.passes[items])
            self._apart[self._meets[site.block]].append(split)

    def branches(self) -> list[SplitBranch]:
        """Call once, after the run."""
        self._settle()
        for split in (split for splits in self._apart.values() for split in splits):
            self._close(split)
        found = [tally for tally in self._tallies.values() if tally.splits]
        for tally in found:
            tally.waiting = min(tally.waits / self._time, 1.0)
        return sorted(found, key=lambda tally: tally.line)

    def _settle(self) -> None:
        """Count the instructions that the same lanes have run since the last time."""
        if self._lanes is not None and self._owed:
            self._steps[self._lanes.items] += self._owed
            self._time += self._owed * int(self._widths[self._warps].sum())
            self._owed = 0

    def _close(self, split: _Split) -> None:
        """A warp runs one way after another, each for as long as its slowest work-item."""
        tally, items, ways = split.tally, split.items, split.ways
        warp = np.cumsum(np.diff(self._warp_of[items], prepend=-1) != 0) - 1
        lengths = np.zeros((warp[-1] + 1, ways.max() + 1), np.int64)
        np.maximum.at(lengths, (warp, ways), self._steps[items] - split.steps)
        every, longest = lengths.sum(axis=1), lengths.max(axis=1)
        tally.waits += int((every[warp] - lengths[warp, ways]).sum())
        tally.lesser = max(tally.lesser, int((every - longest).max()))
        tally.longest = max(tally.longest, int(longest.max()))
        # One more pass is only an array's tail.
        tally.loops |= bool((tally.passes[items] - split.passes).max() > 1)
        # At an edge, neighbours disagree at one place in each row at most.
        run = np.cumsum((np.diff(warp) != 0) | (np.diff(items // self._row) != 0))
        changes = (np.diff(ways) != 0) & (np.diff(run, prepend=0) == 0)
        tally.in_order &= bool(np.bincount(run[changes]).max(initial=0) <= 1)
