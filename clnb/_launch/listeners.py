"""How tools hear of launches and transfers."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .._devices.device import Device
    from .launch import Launch


@dataclass(frozen=True)
class Event:
    """One command on a device. Times are seconds on the clock of `time.perf_counter`."""

    kind: str  # "upload", "launch", "download" or "copy"
    name: str
    device: "Device"
    start: float
    end: float
    bytes: int = 0
    # When the host copied the array into or out of pinned memory, if that was a separate step.
    staging: tuple[float, float] | None = None

    @property
    def duration(self) -> float:
        return self.end - self.start


class Listener:
    def on_launch(self, launch: "Launch", proceed: Callable[..., None]) -> None:
        """Called in place of the launch, outermost tool first. `proceed(timeout=None)` runs it."""
        proceed()

    def on_event(self, event: Event) -> None:
        pass


# None means that no tool is in use, so the unasked check may act.
active: ContextVar[tuple[Listener, ...] | None] = ContextVar("clnb listeners", default=None)
fallback_timeout: ContextVar[float | None] = ContextVar("clnb timeout", default=None)


@contextlib.contextmanager
def _scoped(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def default_timeout(seconds: float | None) -> contextlib.AbstractContextManager[None]:
    """The limit for launches that pass no `timeout=` of their own."""
    return _scoped(fallback_timeout, seconds)


def listening(listener: Listener) -> contextlib.AbstractContextManager[None]:
    return _scoped(active, (*(active.get() or ()), listener))


def unobserved() -> contextlib.AbstractContextManager[None]:
    """Hide launches and transfers from every tool, the unasked check included."""
    return _scoped(active, ())


def emit(event: Event) -> None:
    for listener in active.get() or ():
        listener.on_event(event)
