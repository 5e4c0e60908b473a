"""The commands that a device ran, for the tools that time them."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from .._devices.device import Device


@dataclass(frozen=True)
class Event:
    """One command on a device. Times are seconds on the clock of `time.perf_counter`."""

    kind: str  # "upload", "launch", "download" or "copy"
    name: str
    device: Device
    start: float
    end: float
    bytes: int = 0
    # When the host copied the array into or out of pinned memory, if that was a separate step.
    staging: tuple[float, float] | None = None

    @property
    def duration(self) -> float:
        return self.end - self.start


subscribers: ContextVar[tuple[Callable[[Event], None], ...]] = ContextVar("clnb events", default=())
