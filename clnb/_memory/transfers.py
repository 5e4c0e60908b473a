"""One launch or transfer's hold on a worker. It moves the bytes and tells the tools."""

import functools
import pickle
import threading
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from .._base.errors import DeviceError
from .._devices.device import Device, facts_of, session_for
from .._devices.staging import copy_array
from .._devices.unseen_failures import raise_unseen
from .._devices.work import BacklogEntry, Work
from .._worker.client import Owner
from .._worker.messages import Copy, CopyEnd, Fill, Size, Span, Staged
from .events import Label, PendingEvent, subscribers
from .queues import current_queue

claims = threading.Lock()  # held while memory that no device has is given to one, or changed
_LEAST_STAGED = 4 << 20  # what a queued upload counts as at least, so that segments stay few


class Movable(Owner, Protocol):
    device: Device | None  # only a job on this device may touch it

    def leave_for(self, device: Device) -> None: ...


class Job:
    """Use as `with Job(device, allocations) as job:`. It must not be nested.

    Until it ends, no other thread can use the device or the allocations, and Stop is held back.

    Inside a queue its commands are queued, and only a read waits. With `waits`, it starts when all
    the device's queues are empty, and queues nothing.
    """

    def __init__(
        self, device: Device, allocations: Sequence[Movable] = (), waits: bool = False
    ) -> None:
        self._allocations, self.session, self.device = allocations, session_for(device), device
        queue = None if waits else current_queue.get()
        self.queue_number, self.slot = (queue.number, queue.slot) if queue else (0, 0)
        self.queued = queue is not None and facts_of(device).has_queues
        self._waits = waits
        self._subscribers = subscribers.get()
        self.timed = bool(self._subscribers)
        self.new_bytes = 0  # allocated since the last command
        self._events: list[PendingEvent] = []  # to tell when the job ends

    def __enter__(self) -> "Job":
        self.worker = self.session.enter(self._waits, self._allocations)
        while not self._claim():
            # Two threads that each held one device and waited for the other would never go on.
            self.session.__exit__(None, None, None)
            for allocation in self._allocations:
                allocation.leave_for(self.device)
            self.worker = self.session.enter(self._waits, self._allocations)
        self.session.staging.begin()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.new_bytes and self.queued and self.session.backlog:
            self.session.backlog.new_bytes += self.new_bytes
        try:
            self.session.__exit__(kind, error, traceback)
        finally:
            for event in self._events:
                event.tell()

    def write(self, target: CopyEnd, data: np.ndarray, label: Label, region: Size = ()) -> None:
        """Upload `data`, in C order. Without a region, it is one run of bytes."""
        segment, staged = self.session.staging.take(data.nbytes)
        event = self._transfer("upload", label, data.nbytes)
        event.copy_on_host(lambda: copy_array(_like(staged, data), data))
        self.new_bytes += max(data.nbytes, _LEAST_STAGED)
        source = CopyEnd(Staged(segment, data.nbytes))
        self._send(Copy(target, source, region or (data.nbytes,), self.timed), event)
        if self.queued:
            backlog = self.session.queues()
            has_ended = functools.partial(backlog.has_finished, self.slot, backlog.serial)
            self.session.staging.keep(segment, has_ended)

    def read(self, source: CopyEnd, out: np.ndarray, label: Label, region: Size = ()) -> None:
        """Download into `out`, as `write` uploads."""
        segment, staged = self.session.staging.take(out.nbytes)
        event = self._transfer("download", label, out.nbytes)
        target = CopyEnd(Staged(segment, out.nbytes))
        self._send(Copy(target, source, region or (out.nbytes,), self.timed), event)
        event.copy_on_host(lambda: copy_array(out, _like(staged, out)))

    def copy(
        self, target: CopyEnd, source: CopyEnd, label: Label, nbytes: int, region: Size
    ) -> None:
        self._send(Copy(target, source, region, self.timed), self._transfer("copy", label, nbytes))

    def fill(self, request: Fill, label: Label) -> None:
        """Only if `queued`."""
        event = self._transfer("copy", label, request.nbytes)
        self._queue_transfer("a fill", request, event, waits=False)

    def enqueue(self, entry: BacklogEntry, event: PendingEvent | None, waits: bool = False) -> None:
        """The command may be sent later, together with others."""
        backlog = self.session.queues()
        if event and self.timed:
            entry.report = functools.partial(event.ended, tells=not waits)
            if not waits:
                self._events.remove(event)
        if backlog.is_full:
            backlog.make_room()
            self._after_waiting()
        if self.new_bytes:
            backlog.new_bytes, self.new_bytes = backlog.new_bytes + self.new_bytes, 0
        backlog.add(entry)
        if waits:
            backlog.wait(self.slot, entry.serial)
            self._after_waiting()

    def event(self, kind: str, name: str, nbytes: int = 0, on_device: bool = True) -> PendingEvent:
        """Note a command, in the order in which the worker will run it."""
        event = PendingEvent(
            kind, name, self.device, nbytes, self.queue_number, self._subscribers, on_device
        )
        self._events.append(event)
        return event

    def finished(self, spans: list[Span]) -> None:
        """The worker's times for the commands since its last answer."""
        untimed = [event for event in self._events if event.awaits_times]
        for event, span in zip(untimed, spans, strict=False):
            event.ended(span, crashed=False, tells=False)

    def _claim(self) -> bool:
        """Make all the allocations this device's, unless another device has one of them."""
        device = self.device
        for allocation in self._allocations:
            if allocation.device is not device:
                break
        else:
            return True
        with claims:
            if any(a.device not in (None, device) for a in self._allocations):
                return False
            for allocation in self._allocations:
                allocation.device = device
        return True

    def _transfer(self, kind: str, label: Label, nbytes: int) -> PendingEvent:
        event = self.event(kind, label.parameter or label.noun, nbytes)
        event.label = label
        return event

    def _send(self, request: Copy, event: PendingEvent) -> None:
        if self.queued or self.session.has_queued_work:  # the worker knows what it must wait for
            waits = event.kind == "download" or not self.queued
            self._queue_transfer("a copy", request, event, waits)
        else:
            self.finished(self.worker.call(request))

    def _queue_transfer(self, name: str, request: Any, event: PendingEvent, waits: bool) -> None:
        uses = frozenset(allocation.label for allocation in self._allocations)
        writes = frozenset([] if event.kind == "download" else [event.label])
        work = Work(name, pickle.dumps(request), uses, writes)
        self.enqueue(BacklogEntry(work, self.queue_number, self.slot), event, waits)
        self.session.send_queued()  # at once, because nothing keeps its arrays alive

    def _after_waiting(self) -> None:
        raise_unseen(self._allocations)
        if not self.worker.alive:
            ending = self.worker.process.ending
            raise DeviceError(f"The work on {self.device.name} was ended when {ending}.")


def _like(memory: np.ndarray, array: np.ndarray) -> np.ndarray:
    return np.ndarray(array.shape, array.dtype, memory.data)
