"""What it costs a warp to split at a branch: who waits, and for how long."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .lockstep import find_branches, label

# In unoptimised instructions.
_NOTHING = 1  # the jump of a bare return or continue
_DEFAULT_VALUE = 8  # tile[l] = 0
_ONE_STATEMENT = 24


@dataclass(frozen=True)
class Branch:
    """A jump at which some warp split."""

    line: int
    decisions: int
    splits: int
    warps: int
    split_warps: int
    waiting: float  # the share of all work-items' time that they spend waiting here
    is_guard: bool  # it only lets some work-items off, so no other order of work would help


def measure_branches(
    visits: np.ndarray,
    lines: np.ndarray,
    together: np.ndarray,
    kept: np.ndarray,
    warp_of: np.ndarray,
    row_of: np.ndarray,
) -> list[Branch]:
    """`warp_of` and `row_of` label each work-item. A row is a group's run along dimension 0."""
    jumps, split = find_branches(visits, together, kept)
    item, length = visits["item"], (visits["last"] - visits["first"] + 1) * kept
    instruction, warp = visits["last"][jumps], warp_of[item[jumps]]
    if not split.any():
        return []
    _, moments = np.unique(together, return_index=True)
    time = int((length[moments] * np.bincount(warp_of)[warp_of[item[moments]]]).sum())
    elapsed = np.cumsum(length)

    goes_on = np.append(item[1:] == item[:-1], False)
    splitting = np.flatnonzero(np.isin(together, together[jumps[split]]) & kept & goes_on)
    last_apart = _last_apart(item, together, splitting)
    branches = []
    for jump in np.unique(instruction[split]):
        here, its = instruction == jump, visits["last"][splitting] == jump
        start, end = splitting[its], last_apart[its]
        moment, target = label(together[start]), visits["first"][start + 1]
        waits, lesser, longest = _waits(moment, target, elapsed[end] - elapsed[start])
        passes = np.cumsum(visits["last"] == jump)
        loops = (passes[end] - passes[start]).max() > 1  # one more pass is only an array's tail
        decisions, warps = int(here.sum()), len(np.unique(warp[here]))
        cuts_off = lesser <= _DEFAULT_VALUE and _in_order(moment, row_of[item[start]], target)
        brief = lesser <= _NOTHING and longest <= _ONE_STATEMENT and decisions == warps
        branches.append(
            Branch(
                line=int(lines[jump]),
                decisions=decisions,
                splits=int(split[here].sum()),
                warps=warps,
                split_warps=len(np.unique(warp[here & split])),
                waiting=min(waits / time, 1.0),
                is_guard=not loops and (cuts_off or brief),
            )
        )
    return branches


def _last_apart(item: np.ndarray, together: np.ndarray, splitting: np.ndarray) -> np.ndarray:
    """For each visit that ends in a split, its work-item's last before as many meet again."""
    crowd = np.bincount(together)[together]
    meets = np.searchsorted(item, item[splitting], side="right")
    for size in np.unique(crowd[splitting]):
        these, full = crowd[splitting] == size, np.append(np.flatnonzero(crowd >= size), len(item))
        following = full[np.searchsorted(full, splitting[these], side="right")]
        meets[these] = np.minimum(meets[these], following)
    return meets - 1


def _waits(moment: np.ndarray, target: np.ndarray, steps: np.ndarray) -> tuple[int, int, int]:
    """The instructions sat out in all; the most beside a split's longest path; the longest path."""
    path = label(moment, target)
    _, one = np.unique(path, return_index=True)
    length, longest = np.zeros(len(one), int), np.zeros(moment.max() + 1, int)
    np.maximum.at(length, path, steps)
    np.maximum.at(longest, moment, steps)
    every = np.bincount(moment[one], weights=length)
    waits = every[moment] - length[path]
    return int(waits.sum()), int((every - longest).max()), int(longest.max())


def _in_order(moment: np.ndarray, row: np.ndarray, target: np.ndarray) -> bool:
    """Whether neighbours disagree at one place in each row at most, as they do at an edge."""
    run = label(moment, row)
    order = np.argsort(run, kind="stable")
    run, target = run[order], target[order]
    changes = (run[1:] == run[:-1]) & (target[1:] != target[:-1])
    return bool(np.bincount(run[1:][changes]).max(initial=0) <= 1)
