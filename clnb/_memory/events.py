"""The commands that a device ran, for the tools that time them."""

import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from .._devices.device import Device
from .._worker.messages import Span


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


@dataclass(slots=True, eq=False)
class PendingEvent:
    """An event whose times are not all known yet."""

    kind: str
    name: str
    device: Device
    nbytes: int
    queue: int
    subscribers: Sequence[Callable[[Event], None]]
    awaits_times: bool  # the device has a part in it, and has not yet said when
    on_device: Span | None = None
    on_host: Span | None = None
    label: Label | None = None
    crashed: bool = False

    def copy_on_host(self, copy: Callable[[], object]) -> None:
        start = time.perf_counter()
        copy()
        self.on_host = start, time.perf_counter()

    def ended(self, span: Span, crashed: bool, tells: bool) -> None:
        self.on_device, self.crashed, self.awaits_times = span, crashed, False
        if tells:
            self.tell()

    def tell(self) -> None:
        span = self.on_device or self.on_host
        if span and self.subscribers:
            staging = self.on_host if self.on_device else None
            event = Event(
                self.kind, self.name, self.device, *span, self.nbytes, staging, self.queue,
                self.crashed, self.label,
            )  # fmt: skip
            for subscriber in self.subscribers:
                subscriber(event)


subscribers: ContextVar[tuple[Callable[[Event], None], ...]] = ContextVar("clnb events", default=())
