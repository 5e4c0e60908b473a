"""Walks over code and its graphs. They take linear time, and raise `OutOfTime` at the deadline."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from . import deadline

T = TypeVar("T")


def in_time(items: Iterable[T]) -> Iterator[T]:
    for count, item in enumerate(items, 1):
        if not count % 256:
            deadline.check()
        yield item


def reachable(
    starts: Iterable[T], following: Callable[[T], Iterable[T]], seen: set[T] | None = None
) -> Iterator[T]:
    """The starts and all that they lead to, each once, and the nearest first.

    Walks that share `seen` skip what an earlier one found.
    """
    seen = set() if seen is None else seen
    pending = list(starts)
    for item in in_time(pending):
        if item not in seen:
            seen.add(item)
            yield item
            pending += following(item)
