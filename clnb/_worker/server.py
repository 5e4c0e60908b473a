"""Inside a worker: answer the parent's requests for as long as the parent lives."""

import contextlib
import ctypes
import functools
import os
import pickle
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from . import messages as m
from . import rescue, shared_memory, system_errors
from .backend import Backend, Driver
from .channel import OUTPUT_MARK, Channel
from .queue_progress import QueueProgress
from .scheduler import QueueScheduler

_PAUSE_SHARE, _SHORTEST_PAUSE, _LONGEST_PAUSE = 1 / 16, 20e-6, 1e-3
_libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def run(load_backend: Callable[[], Backend]) -> NoReturn:
    """The whole life of a worker's process."""
    for_messages, for_descriptors, for_rescue = connect()
    _end_with_parent()
    _be_expendable()
    backend = load_backend()
    threading.Thread(
        target=rescue.serve, args=(for_rescue, backend.host_bytes), daemon=True
    ).start()
    with contextlib.suppress(EOFError, ConnectionError):
        _Server(Channel(for_messages), for_descriptors, backend).serve()
    os._exit(0)


class _Server:
    def __init__(self, channel: Channel, descriptors: socket.socket, backend: Backend) -> None:
        self._channel, self._descriptors, self._backend = channel, descriptors, backend
        self._scheduler: QueueScheduler | None = None  # until a queue is used
        self._awaited: tuple[int, m.Await] | None = None

    def serve(self) -> None:
        channel, backend = self._channel, self._backend
        handlers = {**_handlers(backend), m.Attach: self._attach}
        tidy = backend.tidy if isinstance(backend, Driver) else None
        # A request that wants no reply may fail. Those after it are skipped, and the next reply
        # tells of that failure.
        failure: Exception | None = None
        while True:
            scheduler = self._scheduler
            if scheduler and (scheduler.busy or self._awaited):
                self._run_queues(scheduler)
            channel.spin()
            number, wants_reply, marks_output, kind_code, fields = channel.receive()
            kind = m.REQUEST_KINDS[kind_code]
            request = kind._make(fields)
            if kind is m.Forget:
                with contextlib.suppress(Exception):  # a broken driver fails the next request too
                    (scheduler or backend).forget(request)
                continue
            if scheduler and kind is m.Enqueue:
                scheduler.add(request)
                continue
            if kind is m.Await:
                self._awaited = number, request
                continue
            result = None
            try:
                if failure is None or kind is m.Attach:  # which has a descriptor to take
                    result = handlers[kind](request)
            except Exception as error:
                failure = failure or _described(error, backend)
            if marks_output:
                _libc.fflush(None)
                os.write(1, OUTPUT_MARK)
                os.write(2, OUTPUT_MARK)
            if wants_reply:
                channel.send((number, marks_output, failure, result))
                failure = None
            if tidy:
                tidy()

    def _run_queues(self, scheduler: QueueScheduler) -> None:
        """Until they are empty, or a request comes."""
        last_moved = time.perf_counter()
        while True:
            moved = scheduler.busy and scheduler.advance()
            if self._awaited and scheduler.has_reached(self._awaited[1]):
                number, self._awaited = self._awaited[0], None
                self._channel.send((number, False, None, scheduler.take_failures()))
            if not scheduler.busy or self._channel.wait(0):
                return
            now = time.perf_counter()
            if moved:
                last_moved = now
            # The longer a command has run, the less it matters to see its end at once.
            pause = min((now - last_moved) * _PAUSE_SHARE, _LONGEST_PAUSE)
            if pause >= _SHORTEST_PAUSE:
                time.sleep(pause)

    def _attach(self, request: m.Attach) -> None:
        segment = shared_memory.attach(self._descriptors, request.capacity, request.name)
        if request.is_for_progress:
            describe = functools.partial(_described, backend=self._backend)
            self._scheduler = QueueScheduler(self._backend, QueueProgress(segment), describe)
        else:
            self._backend.attach(request.identifier, segment)


def _handlers(backend: Backend) -> dict[type, Callable[[Any], Any]]:
    handlers: dict[type, Callable[[Any], Any]] = {
        m.OpenDevice: backend.open_device,
        m.ListProperties: backend.list_properties,
        m.ListImageFormats: backend.list_image_formats,
        m.Compile: backend.compile,
        m.Evaluate: backend.evaluate,
        m.ReadVariables: backend.read_variables,
        m.NewBuffer: backend.new_buffer,
        m.NewImage: backend.new_image,
        m.Copy: backend.copy,
        m.RunKernel: backend.run_kernel,
        m.Finish: lambda request: None,  # only a driver goes on working after a request
    }
    if isinstance(backend, Driver):
        handlers |= {
            m.ListPlatforms: backend.list_platforms,
            m.ChosenByPyOpenCL: backend.chosen_by_pyopencl,
            m.Divide: backend.divide,
            m.Binary: backend.binary,
            m.Upload: backend.upload,
            m.Finish: backend.finish,
        }
    return handlers


def _described(error: Exception, backend: Backend) -> Exception:
    if described := backend.describe(error):
        return described
    if isinstance(error, OSError | MemoryError):
        return system_errors.explain(error)
    return RuntimeError(traceback.format_exc())


def connect() -> list[socket.socket]:
    """The sockets for messages, for descriptors and for a rescue."""
    if sys.platform == "win32":
        connections = [socket.fromshare(share) for share in pickle.load(sys.stdin.buffer)]
    else:
        connections = [socket.socket(fileno=int(number)) for number in sys.argv[1:]]
    for connection in connections:
        connection.setblocking(True)
        connection.set_inheritable(False)  # or a linker could hide our death from the parent
    return connections


def _end_with_parent() -> None:
    """The parent holds our standard input open, and the system closes it when the parent dies."""
    if sys.platform == "win32":
        return  # the parent's job does it. A thread that read the input would hang NumPy's import

    def watch() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":
        import fcntl

        # SIGIO ends us even if a kernel has wrecked the interpreter or a driver holds the GIL.
        fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(0, fcntl.F_SETFL, fcntl.fcntl(0, fcntl.F_GETFL) | os.O_ASYNC)


def _be_expendable() -> None:
    """Crash quickly, and be the first to go when memory runs out."""
    if sys.platform == "win32":
        from .windows import crash_silently

        crash_silently()
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
