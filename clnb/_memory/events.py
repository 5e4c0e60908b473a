"""The commands that a device ran, for the tools that time them."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from .._devices.device import Device


@dataclass(eq=False, slots=True)
class Label:
    """Stands for one array or image in its events, and does not keep it alive."""

    noun: str
    parameter: str = ""  # the first that took it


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
    queue: int = 0  # each queue has its own number. 0 is no queue
    crashed: bool = False  # or wrote outside its arrays, ran out of time or was stopped
    label: Label | None = field(default=None, repr=False, compare=False)

    @property
    def duration(self) -> float:
        return self.end - self.start


subscribers: ContextVar[tuple[Callable[[Event], None], ...]] = ContextVar("clnb events", default=())
