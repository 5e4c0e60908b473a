"""Call a function again and again, and split each call's time by the device's events."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from .._devices.device import Device
from .._launch.listeners import Listener, listening, unobserved
from .._memory.events import Event
from .._memory.queues import finish_all
from .snapshot import Snapshot

_MOST_REPEATS, _FEWEST_SLOW_REPEATS = 200, 3
_SLOW_SECONDS = 1.0


@dataclass(frozen=True)
class Effort:
    warm_up_seconds: float
    seconds: float
    fewest_repeats: int


@dataclass
class Run(Listener):
    """One call."""

    follows_launches = False
    events: list[Event] = field(default_factory=list)
    wall_time: float = 0.0

    def on_event(self, event: Event) -> None:
        self.events.append(event)

    @property
    def launches(self) -> list[Event]:
        return [event for event in self.events if event.kind == "launch"]

    @property
    def kernel_time(self) -> float:
        return math.fsum(event.duration for event in self.launches)

    @property
    def transfer_time(self) -> float:
        return busy_time(event for event in self.events if event.kind != "launch")

    @property
    def python_time(self) -> float:
        return max(self.wall_time - self.kernel_time - self.transfer_time, 0.0)

    @property
    def devices(self) -> list[Device]:
        return list(dict.fromkeys(event.device for event in self.launches or self.events))

    @property
    def simulated(self) -> bool:
        return any(device.type == "simulator" for device in self.devices)


def first_run(fn: Callable[[], object], snapshot: Snapshot) -> Run:
    """The call that compiles, and that shows the snapshot which arrays `fn` uses."""
    try:
        with listening(snapshot):
            return _timed(fn)
    finally:
        snapshot.settle()


def repeat(
    fn: Callable[[], object], snapshot: Snapshot, effort: Effort, repeats: int | None = None
) -> list[Run]:
    """Timed calls, each from the snapshot's start, and hidden from any other tool."""

    def again() -> Run:
        snapshot.restore()
        with unobserved():
            return _timed(fn)

    warm = time.perf_counter() + effort.warm_up_seconds
    run = again()
    # A call as long as the whole warm-up needs none.
    runs = [run] if run.wall_time >= effort.warm_up_seconds else []
    while time.perf_counter() < warm and not runs:
        again()
    fewest = _FEWEST_SLOW_REPEATS if run.wall_time >= _SLOW_SECONDS else effort.fewest_repeats
    fewest, most = (repeats, repeats) if repeats else (fewest, _MOST_REPEATS)
    enough = time.perf_counter() + effort.seconds
    while len(runs) < fewest or (len(runs) < most and time.perf_counter() < enough):
        runs.append(again())
    return runs


def median_and_spread(times: Sequence[float]) -> tuple[float, float]:
    low, median, high = np.percentile(times, [25, 50, 75])
    return float(median), float(high - low) / 2


def spans_of(event: Event) -> list[tuple[float, float]]:
    return [(event.start, event.end), *([event.staging] if event.staging else [])]


def busy_time(events: Iterable[Event]) -> float:
    """Overlaps count once: on a GPU, one array uploads while the host stages the next."""
    total, reached = 0.0, -math.inf
    for start, end in sorted(span for event in events for span in spans_of(event)):
        total += max(end - max(start, reached), 0.0)
        reached = max(reached, end)
    return total


def _timed(fn: Callable[[], object]) -> Run:
    run = Run()
    with listening(run):
        start = time.perf_counter()
        fn()
        finish_all()
        run.wall_time = time.perf_counter() - start
    return run
