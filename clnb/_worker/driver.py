"""What a worker can be asked to do. Each public method is one message."""

import socket
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl

from . import compiler, memory, queries, shared_memory
from .channel import DriverFailure
from .context import Context, Partition, find_device
from .memory import Memory, Segment

Timing = tuple[float, float]  # start and end, on the clock of time.perf_counter


class Driver:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._objects: dict[int, Any] = {}
        self._pending: list[tuple[Any, float]] = []
        self._spent: list[tuple[Any, float]] = []
        self._notices: list[str] = []
        self._running = False
        self._last_set: tuple[Any, Any, tuple[list[Any], list[tuple[int, Memory]]]] | None = None

    def forget(self, identifiers: list[int]) -> None:
        self._last_set = None
        for identifier in identifiers:
            if isinstance(gone := self._objects.pop(identifier, None), Segment):
                gone.close()

    def release_events(self) -> None:
        """Left until the reply has gone, so that the parent does not wait for it."""
        self._spent.clear()

    def describe(self, error: Exception) -> DriverFailure | None:
        self._pending.clear()
        notices, self._notices[:] = self._notices[-5:], []
        if isinstance(error, cl.Error):
            return DriverFailure(error.routine, int(error.code), notices, self._running)
        if isinstance(error, MemoryError | OSError):
            return DriverFailure("mmap", int(cl.status_code.OUT_OF_HOST_MEMORY), notices, False)
        return error if isinstance(error, DriverFailure) else None

    list_platforms = staticmethod(queries.list_platforms)
    chosen_by_pyopencl = staticmethod(queries.chosen_by_pyopencl)

    def open(self, platform: int, index: int, partitions: list[Partition]) -> None:
        self._device = find_device(cl.get_platforms()[platform], index, partitions)
        self._owner = Context(self._device)
        self._context, self._notices = self._owner.handle, self._owner.notices
        if self._context is None:
            raise DriverFailure("clCreateContext", self._owner.status.value, self._notices, False)
        profiled = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(self._context, properties=profiled)
        kind = queries.describe_device(self._device)["type"]
        self._on_host, self._pin = kind == "cpu", kind == "gpu"

    def properties(self) -> dict[str, Any]:
        return queries.all_properties(self._device)

    def image_formats(self) -> list[tuple[int, str, int, int]]:
        return queries.image_formats(self._context)

    def partition(self, properties: tuple[int, ...]) -> list[dict[str, Any]]:
        parts = self._device.create_sub_devices(list(properties))
        return [queries.describe_device(part) for part in parts]

    def build(self, identifier: int, text: str, options: str) -> tuple[str, dict[str, Any] | None]:
        log, kernels, described = compiler.build_kernels(self._context, text, options)
        if described is not None:
            self._objects[identifier] = kernels
        return log, described

    def evaluate(self, text: str, options: str, count: int) -> list[int] | str:
        """The numbers that one work-item of `clnb_probe` writes, or the log if it won't build."""
        program, log = compiler.compile_program(self._context, text, options)
        if program is None:
            return log
        answers = np.zeros(count, np.uint64)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffer = cl.Buffer(self._context, flags, hostbuf=answers)
        kernel = cl.Kernel(program, "clnb_probe")
        kernel.set_arg(0, buffer)
        cl.enqueue_nd_range_kernel(self._queue, kernel, (1,), (1,))
        cl.enqueue_copy(self._queue, answers, buffer)
        return [int(answer) for answer in answers]

    def attach(self, identifier: int, capacity: int, name: str | None) -> None:
        mapped = shared_memory.attach(self._connection, capacity, name)
        self._objects[identifier] = Segment(self._queue, mapped, self._on_host, self._pin)

    def new_buffer(self, identifier: int, nbytes: int, zeroed: bool) -> None:
        buffer = memory.new_buffer(self._context, nbytes, self._on_host)
        if zeroed and not self._on_host:  # fresh pages are zero already
            memory.clear(self._queue, buffer)
        self._objects[identifier] = buffer

    def new_image(
        self, identifier: int, layout: tuple[int, int], size: tuple[int, ...], nbytes: int
    ) -> None:
        image = memory.new_image(self._context, layout, size, nbytes, self._on_host)
        self._objects[identifier] = image

    def copy(self, target: Any, source: Any, where: dict[str, Any], timed: bool) -> list[Timing]:
        """One `enqueue_copy`. Each end is a memory object's id, or a segment's id and a size."""
        ends = [
            self._objects[end[0]].bytes(end[1])
            if isinstance(end, tuple)
            else self._objects[end].handle
            for end in (target, source)
        ]
        self._enqueue(cl.enqueue_copy, *ends, **where)
        self._queue.finish()
        return self._timings(timed)

    def send(self, segment: int, nbytes: int) -> None:
        """Start an argument's upload while the parent fills the next segment."""
        staged = self._objects[segment]
        target = staged.buffer(nbytes).handle
        self._enqueue(cl.enqueue_copy, target, staged.bytes(nbytes), is_blocking=not self._pin)
        if self._pin:
            self._queue.flush()

    def launch(
        self,
        program: int,
        name: str,
        arguments: list[tuple[Any, ...]],
        geometry: tuple[Any, Any, Any],
        downloads: list[tuple[int, int]],
        timed: bool,
        observer: Callable[..., Any] | None,
    ) -> tuple[tuple[int, int] | None, list[Timing], Any]:
        """Returns a stray write if there was one, the times, and what the observer saw."""
        kernel = self._objects[program][name]
        values, memories = self._set_arguments(kernel, arguments)
        watches = memory.watch_margins(memories) if self._on_host else []

        def run() -> None:
            event = self._enqueue(cl.enqueue_nd_range_kernel, kernel, *geometry)
            self._running = True
            for segment, nbytes in downloads:
                staged = self._objects[segment]
                ends = staged.bytes(nbytes), staged.buffer(nbytes).handle
                self._enqueue(cl.enqueue_copy, *ends, is_blocking=not self._pin)
            event.wait()
            if downloads:
                self._queue.finish()
            self._running = False

        if observer is None:
            run()
            observed = None
        else:
            observed = observer(self._context, self._queue, kernel, values, run)
        return memory.first_stray_write(watches), self._timings(timed), observed

    def _set_arguments(
        self, kernel: Any, arguments: list[tuple[Any, ...]]
    ) -> tuple[list[Any], list[tuple[int, Memory]]]:
        """Each parameter's value, and which of them are memory. A loop sets them only once."""
        if self._last_set and self._last_set[0] is kernel and self._last_set[1] == arguments:
            return self._last_set[2]
        self._last_set = None
        values: list[Any] = []
        memories: list[tuple[int, Memory]] = []
        for index, (kind, *details) in enumerate(arguments):
            value = values[details[0]] if kind == "same" else self._argument(kind, details)
            if type(value) is Memory:
                memories.append((index, value))
                value = value.handle
            values.append(value)
            kernel.set_arg(index, value)
        if all(argument[0] != "staged" for argument in arguments):  # whose buffers come and go
            self._last_set = kernel, arguments, (values, memories)
        return values, memories

    def _argument(self, kind: str, details: list[Any]) -> Any:
        if kind == "memory":
            identifier, offset, nbytes = details
            return self._objects[identifier].part(offset, nbytes)
        if kind == "staged":
            return self._objects[details[0]].buffer(details[1])
        if kind == "local":
            return cl.LocalMemory(details[0])
        if kind == "sampler":
            return cl.Sampler(self._context, *details)
        return details[0]

    def _enqueue(self, command: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        now = time.perf_counter()
        event = command(self._queue, *arguments, **options)
        self._pending.append((event, now))
        return event

    def _timings(self, wanted: bool) -> list[Timing]:
        """Durations are the device's. Its clock is tied to ours at the moment of enqueueing."""
        pending = self._spent = self._pending
        self._pending = []
        if not wanted or not pending:
            return []
        first, now = pending[0]
        origin = first.profile.queued
        return [
            (now + (e.profile.start - origin) * 1e-9, now + (e.profile.end - origin) * 1e-9)
            for e, _ in pending
        ]
