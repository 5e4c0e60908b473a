"""One launch or transfer's hold on a worker. It moves the bytes and tells the tools."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._devices.device import Device, session_for
from .._devices.session import Session
from .._devices.staging import copy_array
from .events import Event, subscribers

Span = tuple[float, float]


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
    def leave_for(self, device: Device) -> None: ...


class Job:
    """Use as `with Job(device, allocations) as job:`. It must not be nested.

    `where` is what `pyopencl.enqueue_copy` takes: offsets, origins, regions and pitches.
    """

    __slots__ = ("_commands", "_enqueued", "device", "downloads", "session", "timed", "worker")

    def __init__(
        self, device: Device, allocations: Iterable[Movable] = (), session: Session | None = None
    ) -> None:
        for allocation in allocations:  # before our lock is held, as this takes another device's
            allocation.leave_for(device)
        self.session, self.device = session or session_for(device), device
        self.timed = bool(subscribers.get())
        self.downloads: list[tuple[int, int]] = []  # segments to fill once the kernel has run
        self._commands: list[Command] = []
        self._enqueued: list[Command] = []

    def __enter__(self) -> "Job":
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
        self._copy(identifier, (segment, data.nbytes), where)

    def read(self, identifier: int, out: np.ndarray, name: str, **where: Any) -> None:
        """Download from a memory object into `out`, in C order."""
        segment, staged = self.session.staging.take(out.nbytes)
        command = self.command("download", name, out.nbytes)
        self._copy((segment, out.nbytes), identifier, where)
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
        # A call that was abandoned may have left times of its own in front.
        for command, span in zip(reversed(self._enqueued), reversed(timings), strict=False):
            command.on_device = span
        self._enqueued.clear()

    def _copy(self, target: Any, source: Any, where: dict[str, Any]) -> None:
        self.finished(self.worker.call("copy", target, source, where, self.timed))


def _like(memory: np.ndarray, array: np.ndarray) -> np.ndarray:
    return np.ndarray(array.shape, array.dtype, memory.data)
