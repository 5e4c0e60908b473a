"""When commands ran, on the clock of `time.perf_counter`, whatever the driver's own clock does."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyopencl as cl

from ..messages import Span

# Seconds in a tick: the specification's, and that of Apple silicon.
_TICKS = (1e-9, 125 / 3 * 1e-9)
_PAUSE, _TRIES, _SLACK = 0.002, 4, 1.1


class Sent(NamedTuple):
    """A command, and when we enqueued it. `ended` is known only where we time it ourselves."""

    event: Any
    enqueued: float
    ended: float = 0.0


class EventClock:
    def __init__(self, queue: Any) -> None:
        self._tick = _measured_tick(queue)  # None if the driver's times are no times at all

    def enqueue(self, command: Callable[..., Any], *arguments: Any, **options: Any) -> Sent:
        now = time.perf_counter()
        event = command(*arguments, **options)
        if self._tick:
            return Sent(event, now)
        event.wait()
        return Sent(event, now, time.perf_counter())

    def spans(self, commands: Sequence[Sent]) -> list[Span]:
        """Durations are the device's. Its clock is tied to ours at the moment of enqueueing."""
        if not self._tick or not commands:
            return [(sent.enqueued, sent.ended) for sent in commands]
        now, origin = commands[0].enqueued, commands[0].event.profile.queued
        return [
            (now + (times.start - origin) * self._tick, now + (times.end - origin) * self._tick)
            for times in (sent.event.profile for sent in commands)
        ]


def _measured_tick(queue: Any) -> float | None:
    """Two commands, with a pause between. Each ends between two readings of our own clock."""
    ends = [cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 64) for _ in range(2)]

    def reading() -> tuple[float, int, float]:
        before = time.perf_counter()
        event = cl.enqueue_copy(queue, *ends)
        event.wait()
        return before, event.profile.end, time.perf_counter()

    try:
        reading()  # the first command also allocates
        for attempt in range(_TRIES):
            first = reading()
            time.sleep(_PAUSE * 4**attempt)
            second = reading()
            least, most = second[0] - first[2], second[2] - first[0]
            if most < 4 * least:  # or the machine was too busy to tell one tick from another
                break
    except cl.Error:
        return None
    ticks = second[1] - first[1]
    return next((tick for tick in _TICKS if least / _SLACK <= ticks * tick <= most * _SLACK), None)
