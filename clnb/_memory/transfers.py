"""One launch or transfer's hold on a worker. It moves the bytes and tells the tools."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._devices.device import Device, session_for
from .._devices.staging import copy_array
from .._worker.messages import Copy, Span, Staged
from .events import Event, subscribers

claims = threading.Lock()  # held while memory that no device has is given to one, or changed


@dataclass(slots=True)
class Command:
    """An event in the making."""

    kind: str
    name: str
    nbytes: int
    on_device: Span | None = None
    on_host: Span | None = None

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

    `where` is what `pyopencl.enqueue_copy` takes: offsets, origins, regions and pitches.
    """

    __slots__ = (
        "_allocations", "_commands", "_enqueued", "device", "downloads", "session", "timed",
        "worker",
    )  # fmt: skip

    def __init__(self, device: Device, allocations: Sequence[Movable] = ()) -> None:
        self._allocations = allocations
        self.session, self.device = session_for(device), device
        self.timed = bool(subscribers.get())
        self.downloads: list[tuple[int, int]] = []  # segments to fill once the kernel has run
        self._commands: list[Command] = []
        self._enqueued: list[Command] = []

    def __enter__(self) -> "Job":
        self.worker = self.session.__enter__()
        while not self._claim():
            # Two threads that each held one device and waited for the other would never go on.
            self.session.__exit__(None, None, None)
            for allocation in self._allocations:
                allocation.leave_for(self.device)
            self.worker = self.session.__enter__()
        self.session.staging.begin()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.session.__exit__(kind, error, traceback)
        for command in self._commands if self.timed else ():
            if span := command.on_device or command.on_host:
                staging = command.on_host if command.on_device else None
                event = Event(
                    command.kind, command.name, self.device, *span, command.nbytes, staging
                )
                for subscriber in subscribers.get():
                    subscriber(event)

    def write(self, identifier: int, data: np.ndarray, name: str, **where: Any) -> None:
        """Upload `data`, in C order, to a memory object."""
        segment, staged = self.session.staging.take(data.nbytes)
        command = self.command("upload", name, data.nbytes)
        command.copy_on_host(lambda: copy_array(_like(staged, data), data))
        self._copy(identifier, Staged(segment, data.nbytes), where)

    def read(self, identifier: int, out: np.ndarray, name: str, **where: Any) -> None:
        """Download from a memory object into `out`, in C order."""
        segment, staged = self.session.staging.take(out.nbytes)
        command = self.command("download", name, out.nbytes)
        self._copy(Staged(segment, out.nbytes), identifier, where)
        command.copy_on_host(lambda: copy_array(out, _like(staged, out)))

    def copy(self, target: int, source: int, name: str, nbytes: int, **where: Any) -> None:
        self.command("copy", name, nbytes)
        self._copy(target, source, where)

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

    def _copy(self, target: int | Staged, source: int | Staged, where: dict[str, Any]) -> None:
        self.finished(self.worker.call(Copy(target, source, where, self.timed)))


def _like(memory: np.ndarray, array: np.ndarray) -> np.ndarray:
    return np.ndarray(array.shape, array.dtype, memory.data)
