"""Run something again and again, and split each run's time by the device's events."""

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

_MOST_REPEATS, _FEWEST_SLOW_REPEATS = 200, 3
_SLOW_SECONDS = 1.0


@dataclass(frozen=True)
class Effort:
    warm_up_seconds: float
    seconds: float
    fewest_repeats: int
    exact_repeats: int | None = None


@dataclass(frozen=True)
class Times:
    kernel: float = 0.0
    transfer: float = 0.0
    wall: float = 0.0

    def __add__(self, other: Times) -> Times:
        return Times(
            self.kernel + other.kernel, self.transfer + other.transfer, self.wall + other.wall
        )

    @property
    def python(self) -> float:
        return max(self.wall - self.kernel - self.transfer, 0.0)


@dataclass
class TimedRun(Listener):
    """One call, or one launch."""

    follows_launches = False
    events: list[Event] = field(default_factory=list)
    wall_time: float = 0.0

    def on_event(self, event: Event) -> None:
        self.events.append(event)

    @property
    def launches(self) -> list[Event]:
        return [event for event in self.events if event.kind == "launch"]

    @property
    def times(self) -> Times:
        kernel = math.fsum(event.duration for event in self.launches)
        transfer = busy_time(event for event in self.events if event.kind != "launch")
        return Times(kernel, transfer, self.wall_time)

    @property
    def devices(self) -> list[Device]:
        return list(dict.fromkeys(event.device for event in self.launches or self.events))

    @property
    def simulated(self) -> bool:
        return any(device.type == "simulator" for device in self.devices)


def timed(fn: Callable[[], object]) -> TimedRun:
    run = TimedRun()
    with listening(run):
        start = time.perf_counter()
        fn()
        finish_all()
        run.wall_time = time.perf_counter() - start
    return run


def repeat(once: Callable[[], TimedRun], effort: Effort) -> tuple[list[Times], int]:
    """The times of the runs that count, and the number of all runs. No other tool hears them."""
    with unobserved():
        warm = time.perf_counter() + effort.warm_up_seconds
        first = once().times
        # A run as long as the whole warm-up needs none.
        runs, warm_ups = ([first], 0) if first.wall >= effort.warm_up_seconds else ([], 1)
        while not runs and time.perf_counter() < warm:
            once()
            warm_ups += 1
        fewest = _FEWEST_SLOW_REPEATS if first.wall >= _SLOW_SECONDS else effort.fewest_repeats
        most = _MOST_REPEATS
        if effort.exact_repeats:
            fewest = most = effort.exact_repeats
        enough = time.perf_counter() + effort.seconds
        while len(runs) < fewest or (len(runs) < most and time.perf_counter() < enough):
            runs.append(once().times)
    return runs, warm_ups + len(runs)


def median_and_spread(times: Sequence[float]) -> tuple[float, float]:
    low, median, high = np.percentile(times, [25, 50, 75])
    return float(median), float(high - low) / 2


def busy_time(events: Iterable[Event]) -> float:
    """Overlaps count once: on a GPU, one array uploads while the host stages the next."""
    spans = []
    for event in events:
        spans.append((event.start, event.end))
        if event.staging:
            spans.append(event.staging)
    total, reached = 0.0, -math.inf
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0.0)
        reached = max(reached, end)
    return total
