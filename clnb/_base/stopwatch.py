"""A clock that stands still while this thread builds or prepares a launch, for a timed call."""

import contextlib
import threading
import time
from collections.abc import Iterator


class _Paused(threading.local):
    seconds = 0.0


_paused = _Paused()


def now() -> float:
    return time.perf_counter() - _paused.seconds


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """Also a decorator. It may be nested."""
    before, start = _paused.seconds, time.perf_counter()
    try:
        yield
    finally:
        _paused.seconds = before + time.perf_counter() - start
