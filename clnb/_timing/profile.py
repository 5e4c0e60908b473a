"""`with clnb.profile() as p:` records every upload, launch and download, with its device times."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._base.plots import Illustrated
from .._launch.listeners import Listener, listening
from .._memory.events import Event

# The rows of the timeline, by kind of event. Staging is the host's share of a transfer.
LANES = {
    "staging": "host copies",
    "upload": "uploads",
    "launch": "kernels",
    "copy": "device copies",
    "download": "downloads",
}


class Profile(Illustrated):
    """What the devices did inside a `with clnb.profile()` block."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._start = time.perf_counter()
        self._end: float | None = None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the events in Chrome's trace format, which Perfetto opens."""
        trace = {"traceEvents": list(self._trace_events()), "displayTimeUnit": "ms"}
        Path(path).write_text(json.dumps(trace), encoding="utf-8")

    @property
    def has_picture(self) -> bool:
        return bool(self.events)

    @property
    def wall_time(self) -> float:
        return (self._end or time.perf_counter()) - self._start

    def spans(self) -> Iterator[tuple[Event, str, float, float]]:
        """Each bar of the timeline: its event, its lane, and its start and length in seconds."""
        for event in self.events:
            yield event, event.kind, event.start - self._start, event.duration
            if event.staging:
                start, end = event.staging
                yield event, "staging", start - self._start, end - start

    def _trace_events(self) -> Iterator[dict[str, Any]]:
        """A device is a process there, and a lane is a thread."""
        devices = list(dict.fromkeys(event.device for event in self.events))
        threads = {lane: number for number, lane in enumerate(LANES, start=1)}
        for pid, device in enumerate(devices, start=1):
            name = device.name + " (its times mean nothing)" * (device.type == "simulator")
            yield {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}
            for lane, tid in threads.items():
                arguments = {"name": LANES[lane]}
                yield {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": arguments}
        for event, lane, start, length in self.spans():
            yield {
                "ph": "X",
                "name": event.name,
                "cat": lane,
                "pid": devices.index(event.device) + 1,
                "tid": threads[lane],
                "ts": start * 1e6,
                "dur": length * 1e6,
                "args": {"bytes": int(event.bytes)} if event.bytes else {},
            }


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Record each upload, launch, download and copy. Display the result for a timeline."""
    result = Profile()
    try:
        with listening(_Recording(result.events)):
            yield result
    finally:
        result._end = time.perf_counter()


class _Recording(Listener):
    def __init__(self, events: list[Event]) -> None:
        self._events = events

    def on_event(self, event: Event) -> None:
        self._events.append(event)
