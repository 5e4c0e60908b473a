"""A bar for simulations that take a while."""

import contextlib
import time
from collections.abc import Callable, Iterator

from .progress_bar import bar

Progress = Callable[[int, int], None]

_QUIET_SECONDS = 3.0
_REDRAW_SECONDS = 0.25
_CAPTION = "{n:,.0f} of {total:,.0f} work-groups"


@contextlib.contextmanager
def progress(description: str) -> Iterator[Progress]:
    """Gives a function that takes the work-groups done, and how many there are."""
    due, move_to = time.monotonic() + _QUIET_SECONDS, None

    def report(done: int, total: int) -> None:
        nonlocal due, move_to
        if time.monotonic() >= due:
            if move_to is None:
                move_to = shown.enter_context(bar(description, total, _CAPTION))
            move_to(done)
            due = time.monotonic() + _REDRAW_SECONDS

    with contextlib.ExitStack() as shown:
        yield report
