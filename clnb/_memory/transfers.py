"""One launch or transfer's hold on a worker. It moves the bytes and tells the tools."""

import functools
import pickle
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._devices.backlog import Work
from .._devices.device import Device, is_oclgrind, session_for
from .._devices.staging import copy_array
from .._worker.messages import Copy, Fill, Span, Staged
from .events import Event, Label, subscribers
from .queues import entered

claims = threading.Lock()  # held while memory that no device has is given to one, or changed
_LEAST_STAGED = 4 << 20  # what a queued upload counts as at least, so that segments stay few


@dataclass(slots=True, eq=False)
class Command:
    """An event in the making."""

    kind: str
    name: str
    nbytes: int
    on_device: Span | None = None
    on_host: Span | None = None
    label: Label | None = None
    crashed: bool = False

    def copy_on_host(self, copy: Callable[[], object]) -> None:
        start = time.perf_counter()
        copy()
        self.on_host = start, time.perf_counter()


class Movable(Protocol):
    device: Device | None  # only a job on this device may touch it

    def leave_for(self, device: Device) -> None: ...


class Job:
    """Use as `with Job(device, allocations) as job:`. It must not be nested.

    Until it ends, no other thread can use the device or the allocations, and Stop is held back.

    Inside a queue its commands are queued, and only a read waits. With `waits`, it starts when all
    the device's queues are empty, and queues nothing.

    `where` is what `pyopencl.enqueue_copy` takes: offsets, origins, regions and pitches.
    """

    __slots__ = (
        "_allocations",
        "_commands",
        "_enqueued",
        "_queue",
        "_slot",
        "_subscribers",
        "_waits",
        "device",
        "downloads",
        "new_bytes",
        "queued",
        "session",
        "timed",
        "worker",
    )  # fmt: skip

    def __init__(
        self, device: Device, allocations: Sequence[Movable] = (), waits: bool = False
    ) -> None:
        self._allocations, self.session, self.device = allocations, session_for(device), device
        # Oclgrind tells of a mistake only in its output, which is read after each launch.
        self._waits = waits or is_oclgrind(device)
        queue = None if self._waits else entered.get()
        self.queued = queue is not None
        self._slot, self._queue = queue[1:3] if queue else (0, 0)
        self._subscribers = subscribers.get()
        self.timed = bool(self._subscribers)
        self.new_bytes = 0  # allocated since the last command
        self.downloads: list[tuple[int, int]] = []  # segments to fill once the kernel has run
        self._commands: list[Command] = []
        self._enqueued: list[Command] = []

    def __enter__(self) -> "Job":
        self.worker = self.session.enter(self._waits)
        while not self._claim():
            # Two threads that each held one device and waited for the other would never go on.
            self.session.__exit__(None, None, None)
            for allocation in self._allocations:
                allocation.leave_for(self.device)
            self.worker = self.session.enter(self._waits)
        self.session.staging.begin()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.queued and self.new_bytes and self.session.backlog:
            self.session.backlog.new_bytes += self.new_bytes
        try:
            self.session.__exit__(kind, error, traceback)
        finally:
            for command in self._commands if self.timed else ():
                _tell(self._subscribers, self.device, self._queue, command)

    def write(self, identifier: int, data: np.ndarray, label: Label, **where: Any) -> None:
        """Upload `data`, in C order, to a memory object."""
        segment, staged = self.session.staging.take(data.nbytes)
        command = self._transfer("upload", label, data.nbytes)
        command.copy_on_host(lambda: copy_array(_like(staged, data), data))
        self.new_bytes += max(data.nbytes, _LEAST_STAGED)
        self._send(Copy(identifier, Staged(segment, data.nbytes), where, self.timed), command)
        if self.queued:
            backlog = self.session.queues()
            has_ended = functools.partial(backlog.has_finished, self._slot, backlog.serial)
            self.session.staging.keep(segment, has_ended)

    def read(self, identifier: int, out: np.ndarray, label: Label, **where: Any) -> None:
        """Download from a memory object into `out`, in C order."""
        segment, staged = self.session.staging.take(out.nbytes)
        command = self._transfer("download", label, out.nbytes)
        self._send(Copy(Staged(segment, out.nbytes), identifier, where, self.timed), command, True)
        command.copy_on_host(lambda: copy_array(out, _like(staged, out)))

    def copy(self, target: int, source: int, label: Label, nbytes: int, **where: Any) -> None:
        self._send(Copy(target, source, where, self.timed), self._transfer("copy", label, nbytes))

    def fill(self, request: Fill, label: Label) -> None:
        """Only if `queued`."""
        command = self._transfer("copy", label, request.nbytes)
        self.enqueue(Work("a fill", pickle.dumps(request)), command)

    def enqueue(
        self,
        work: Work,
        command: Command | None,
        scalars: Sequence[bytes] = (),
        waits: bool = False,
    ) -> None:
        backlog, report = self.session.queues(), None
        if command and self.timed:
            self._enqueued.remove(command)
            if not waits:
                self._commands.remove(command)
            # It must not hold this job, which holds the arrays.
            tell = functools.partial(_tell, self._subscribers, self.device, self._queue)
            report = functools.partial(_ended, command, None if waits else tell)
        backlog.make_room()
        backlog.new_bytes, self.new_bytes = backlog.new_bytes + self.new_bytes, 0
        backlog.add(self._slot, work, scalars, report)
        backlog.send()
        if waits:
            backlog.wait(self._slot, backlog.serial)

    def command(self, kind: str, name: str, nbytes: int = 0, enqueued: bool = True) -> Command:
        """Note a command, in the order in which the worker will enqueue it."""
        command = Command(kind, name, nbytes)
        self._commands.append(command)
        if enqueued:
            self._enqueued.append(command)
        return command

    def finished(self, timings: list[Span]) -> None:
        for command, span in zip(self._enqueued, timings, strict=False):
            command.on_device = span
        self._enqueued.clear()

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

    def _transfer(self, kind: str, label: Label, nbytes: int) -> Command:
        command = self.command(kind, label.parameter or label.noun, nbytes)
        command.label = label
        return command

    def _send(self, request: Copy, command: Command, waits: bool = False) -> None:
        backlog = self.session.backlog
        if self.queued or (backlog and backlog.busy):  # the worker knows what it must wait for
            work = Work("a copy", pickle.dumps(request))
            self.enqueue(work, command, waits=waits or not self.queued)
        else:
            self.finished(self.worker.call(request))


def _ended(
    command: Command, tell: Callable[[Command], None] | None, span: Span, crashed: bool
) -> None:
    command.on_device, command.crashed = span, crashed
    if tell:
        tell(command)


def _tell(
    listening: Sequence[Callable[[Event], None]], device: Device, queue: int, command: Command
) -> None:
    if span := command.on_device or command.on_host:
        staging = command.on_host if command.on_device else None
        event = Event(
            command.kind, command.name, device, *span, command.nbytes, staging, queue,
            command.crashed, command.label,
        )  # fmt: skip
        for subscriber in listening:
            subscriber(event)


def _like(memory: np.ndarray, array: np.ndarray) -> np.ndarray:
    return np.ndarray(array.shape, array.dtype, memory.data)
