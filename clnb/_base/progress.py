"""A bar for simulations that take a while. The simulator reports no progress, so it shows time."""

from __future__ import annotations

import contextlib
import contextvars
import threading
import time
from collections.abc import Iterator

from .progress_bar import bar

_QUIET_SECONDS = 3.0


@contextlib.contextmanager
def progress(description: str, limit: float) -> Iterator[None]:
    finished = threading.Event()
    started = time.monotonic()

    def tick() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        with bar(description, limit) as move_to:
            while not finished.is_set():
                move_to(min(time.monotonic() - started, limit))
                finished.wait(0.25)

    # The context tells Jupyter which cell the bar belongs to.
    ticker = threading.Thread(target=contextvars.copy_context().run, args=(tick,), daemon=True)
    ticker.start()
    try:
        yield
    finally:
        finished.set()
        ticker.join()
