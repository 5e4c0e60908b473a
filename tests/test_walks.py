"""The one walk that every analysis of a kernel uses."""

import pytest

from clnb._base import deadline
from clnb._base.walks import reachable

EDGES = {"a": "bc", "b": "da", "c": "d", "d": "", "e": "cf", "f": ""}


def test_each_is_found_once_and_the_nearest_first():
    assert "".join(reachable("a", EDGES.get)) == "abcd"


def test_a_walk_skips_what_an_earlier_one_found():
    seen = set()
    assert ["".join(reachable(start, EDGES.get, seen)) for start in "ae"] == ["abcd", "ef"]


def test_an_endless_walk_ends_at_the_deadline():
    with deadline.within(0.01), pytest.raises(deadline.OutOfTime):
        list(reachable([0], lambda number: [number + 1]))
