"""Catch writes just outside a kernel's arrays, and undo them.

Each array lies between two margins that hold a known byte. Beside a slice lie its array's other
elements, which are saved before the launch and compared after it.
"""

import math
import time
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .messages import StrayWrite
from .shared_memory import MARGIN

EDGE = 256  # a change this near the end of what is watched may have gone on past it
_LEAST_REACH, MOST_REACH = 64 << 10, 1 << 20
# Each makes a float that adding or scaling visibly changes.
PAINTS = range(0x41, 0x33, -1)
_SHARE_OF_TIME, _MOST_SAVED_SECONDS, _MOST_KINDS = 0.02, 0.05, 4096


def reach(nbytes: int, itemsize: int, global_size: Sequence[int], offset: int = 0) -> int:
    """The bytes to watch after an array, in case each work-item writes its own element."""
    excess = (math.prod(global_size) + offset) * itemsize - nbytes
    return min(max(excess, 0) + EDGE, max(_LEAST_REACH, min(nbytes, MOST_REACH)))


class Padded:
    """An array between margins. Offsets count from its first byte. A backend gives the access."""

    nbytes: int
    before = after = 0  # the margins' sizes
    paint = 0  # the byte that they hold, or 0 if they have yet to be filled
    guarded = False  # a write past the margins crashes
    unwatched = False  # a kernel has written the array since its margins were last read

    def read(self, start: int, end: int) -> bytes:
        raise NotImplementedError

    def window(self, start: int, end: int) -> memoryview | None:
        """The bytes themselves, if this process can see them."""
        return None

    def write(self, start: int, contents: bytes) -> None:
        raise NotImplementedError

    def fill(self, start: int, end: int, byte: int) -> None:
        raise NotImplementedError

    def part(self, offset: int, nbytes: int) -> object:
        """What a kernel is given for these bytes."""
        raise NotImplementedError

    def repaint(self, paint: int) -> None:
        self.paint = paint
        for start, end in (-self.before, 0), (self.nbytes, self.nbytes + self.after):
            if start < end:
                self.fill(start, end, paint)


class ArrayUse(NamedTuple):
    """The part of an array that one argument is."""

    argument: int
    array: Padded
    offset: int
    nbytes: int
    reach: int  # 0 if it need not be watched


class WatchedBytes(NamedTuple):
    use: ArrayUse
    start: int
    end: int
    expected: bytes | None  # None for bytes that are saved anew before each launch
    window: memoryview | None


def paint_apart(uses: Sequence[ArrayUse]) -> None:
    """Give each array its own paint, so that a copy from one margin to another shows."""
    arrays = list({id(use.array): use.array for use in uses}.values())
    taken = [array.paint for array in arrays]
    for place, array in enumerate(arrays):
        if not array.paint or array.paint in taken[:place]:
            free = [paint for paint in PAINTS if paint not in taken]
            if free or not array.paint:
                taken[place] = (free or PAINTS)[0]
                array.repaint(taken[place])


def watches_for(uses: Sequence[ArrayUse]) -> list[WatchedBytes]:
    watches = []
    for use in uses:
        array, end = use.array, use.offset + use.nbytes
        after = end, min(end + max(use.reach, MARGIN), array.nbytes + array.after)
        before = max(use.offset - MARGIN, -array.before), use.offset
        for low, high in (after, before) if use.reach else ():
            if low < high:
                whole = use.nbytes == array.nbytes
                painted = bytes([array.paint]) * (high - low) if whole else None
                watches.append(WatchedBytes(use, low, high, painted, array.window(low, high)))
    return watches


def save(watches: list[WatchedBytes]) -> list[bytes]:
    """What each watched place must still hold after the launch."""
    return [expected or use.array.read(start, end) for use, start, end, expected, _ in watches]


def first_stray_write(watches: list[WatchedBytes], saved: list[bytes]) -> StrayWrite | None:
    """Undoes all of them."""
    found = []
    for watch, expected in zip(watches, saved, strict=True):
        if watch.window is not None and expected.startswith(watch.window):  # with no copy
            continue
        use, start, end = watch.use, watch.start, watch.end
        if (now := use.array.read(start, end)) != expected:
            changed = start + np.flatnonzero(
                np.frombuffer(now, np.uint8) != np.frombuffer(expected, np.uint8)
            )
            found.append(_stray_write(use, start, end, int(changed[0]), int(changed[-1])))
            use.array.write(start, expected)
    if not found:
        return None
    for watch in watches:
        watch.use.array.repaint(watch.use.array.paint)
    undone, contained = all(x.undone for x in found), all(x.contained for x in found)
    first = found[0]
    return StrayWrite(first.argument, first.offset, undone, contained, first.maybe_earlier)


def _stray_write(use: ArrayUse, start: int, end: int, first: int, last: int) -> StrayWrite:
    array = use.array
    if start > use.offset:
        nearest, went_on = first, last >= end - EDGE // 4
        in_array, rim = end < array.nbytes, array.nbytes + array.after - EDGE // 4
        rim_is_gone = array.after and array.read(rim, rim + EDGE // 4).strip(bytes([array.paint]))
    else:
        nearest, went_on = last, first < start + EDGE // 4
        in_array, rim = start > 0, -array.before
        rim_is_gone = array.before and array.read(rim, rim + EDGE // 4).strip(bytes([array.paint]))
    undone, contained = not (went_on and in_array), array.guarded or not rim_is_gone
    earlier = array.unwatched and use.nbytes == array.nbytes
    return StrayWrite(use.argument, nearest - use.offset, undone, contained, earlier)


class MarginBudget:
    """Reading a GPU's margins costs more than a tiny launch, so a fast loop does it now and then.

    A write that was not looked for stays in the margin, where the next look finds it.
    """

    def __init__(self) -> None:
        self._kinds_seen: set[Hashable] = set()
        self._seconds, self._counted_to = _MOST_SAVED_SECONDS, time.perf_counter()

    def look_if_allowed(
        self, kind_of_launch: Hashable, watches: list[WatchedBytes], saved: list[bytes]
    ) -> StrayWrite | None:
        """As `first_stray_write`. A new kind of launch is always looked at."""
        start = time.perf_counter()
        earned = (start - self._counted_to) * _SHARE_OF_TIME
        self._seconds, self._counted_to = min(self._seconds + earned, _MOST_SAVED_SECONDS), start
        looks, stray = self._seconds > 0 or kind_of_launch not in self._kinds_seen, None
        if looks:
            if len(self._kinds_seen) >= _MOST_KINDS:
                self._kinds_seen.clear()
            self._kinds_seen.add(kind_of_launch)
            stray = first_stray_write(watches, saved)
            left = self._seconds - (time.perf_counter() - start)
            self._seconds = max(left, -_MOST_SAVED_SECONDS * _SHARE_OF_TIME)
            if stray:  # the next launch may be an attempt at a cure
                self._kinds_seen.clear()
        for watch in watches:
            watch.use.array.unwatched = not looks
        return stray
