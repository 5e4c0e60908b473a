"""Puts work-items that were simulated one after another back in step, as a warp runs them.

A moment is a place in the code, with the calls that led there and the pass of each loop around
it. Work-items of a warp that reach the same moment execute it together. So after an `if` or a
`continue` they meet again, and one that skips a pass of a loop is not paired with a later pass.
"""

from __future__ import annotations

import numpy as np

from .._worker.recorder import CALL, JUMP, RETURN


def label(*columns: np.ndarray) -> np.ndarray:
    """Number the distinct rows from 0, in sorted order."""
    order = np.lexsort(columns[::-1])
    changes = np.zeros(len(order), bool)
    for column in columns:
        changes[1:] |= np.diff(column[order]) != 0
    labels = np.empty(len(order), np.int64)
    labels[order] = np.cumsum(changes)
    return labels


def find_moments(visits: np.ndarray) -> np.ndarray:
    """A number for each visit, equal where the moment is the same."""
    loop_ends = _loop_ends(visits)
    steps = np.stack([visits["entered_by"], visits["first"], visits["last"]], axis=1)
    numbers: dict[tuple[int, ...], int] = {}
    known: dict[bytes, np.ndarray] = {}  # most work-items take the same path
    moments = []
    for path in np.split(steps, np.flatnonzero(np.diff(visits["item"])) + 1):
        key = path.tobytes()
        if key not in known:
            known[key] = np.array(_follow(path, loop_ends, numbers), np.int32)
        moments.append(known[key])
    return np.concatenate(moments)


def _loop_ends(visits: np.ndarray) -> dict[int, int]:
    """Each loop's last instruction, by its first. A loop is what a backward jump spans."""
    before, after = visits[:-1], visits[1:]
    back = (before["item"] == after["item"]) & (after["entered_by"] == JUMP)
    back &= after["first"] <= before["last"]
    jumps = set(zip(after["first"][back].tolist(), before["last"][back].tolist(), strict=True))
    return dict(sorted(jumps))


def _follow(
    path: np.ndarray, loop_ends: dict[int, int], numbers: dict[tuple[int, ...], int]
) -> list[int]:
    def number(*key: int) -> int:
        return numbers.setdefault(key, len(numbers))

    scope = left_at = -1
    loops: list[tuple[int, int, int]] = []  # first instruction, pass, the scope around it
    callers: list[tuple[int, list[tuple[int, int, int]]]] = []
    moments = []
    for entered_by, first, last in zip(*path.T.tolist(), strict=True):
        if entered_by == CALL:
            callers.append((scope, loops))
            scope, loops = number(scope, left_at, -1), []
        elif entered_by == RETURN:
            scope, loops = callers.pop()
        else:
            while loops and not loops[-1][0] <= first <= loop_ends[loops[-1][0]]:
                scope = loops.pop()[2]
            if first in loop_ends:
                passes = 0
                if loops and loops[-1][0] == first:
                    _, passes, scope = loops.pop()
                loops.append((first, passes + 1, scope))
                scope = number(scope, first, passes)
        moments.append(number(scope, first))
        left_at = last
    return moments


def seen_by_whole_warp(
    visits: np.ndarray, together: np.ndarray, warp_of: np.ndarray, stopped: np.ndarray
) -> np.ndarray:
    """Which visits to keep, where a limit ended some work-items.

    Past the last moment that a warp's stopped work-items all finished, part of the warp is
    missing, and its accesses would look scattered. `together` labels each visit's warp and moment.
    """
    item = visits["item"]
    if not stopped.any():
        return np.ones(len(visits), bool)
    finished = np.append(item[1:] == item[:-1], False) | ~stopped[item]
    present = np.bincount(together, weights=stopped[item] & finished)
    expected = np.bincount(warp_of, weights=stopped)
    shared = np.flatnonzero(finished & (present[together] >= expected[warp_of[item]]))
    last_shared = np.full(len(stopped), -1)
    np.maximum.at(last_shared, item[shared], shared)
    return np.arange(len(visits)) <= last_shared[item]


def find_branches(
    visits: np.ndarray, together: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each jump that a warp made: one of its visits, and whether the warp split there."""
    jumps = (visits["item"][1:] == visits["item"][:-1]) & (visits["entered_by"][1:] == JUMP)
    jumping = np.flatnonzero(jumps & kept[:-1])
    target = visits["first"][jumping + 1]
    _, one, jump = np.unique(together[jumping], return_index=True, return_inverse=True)
    return jumping[one], np.bincount(jump, weights=target != target[one][jump]) > 0
