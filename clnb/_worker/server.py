"""Inside a worker: answer the parent's requests for as long as the parent lives."""

import contextlib
import ctypes
import os
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from . import messages as m
from . import shared_memory, system_errors
from .backend import Backend
from .channel import OUTPUT_MARK, Channel

_libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def run(load_backend: Callable[[], Backend]) -> NoReturn:
    """The whole life of a worker's process."""
    for_messages, for_descriptors = _connect()
    _end_with_parent()
    _be_expendable()
    with contextlib.suppress(EOFError, ConnectionError):
        _serve(Channel(for_messages), for_descriptors, load_backend())
    os._exit(0)


def _serve(channel: Channel, descriptors: socket.socket, backend: Backend) -> None:
    handlers = _handlers(backend, descriptors)
    packer = m.Packer()
    failure: tuple[int, Exception] | None = None
    while True:
        channel.spin()
        number, wants_reply, marked, request = packer.unpack(channel.receive())
        if type(request) is m.Forget:
            with contextlib.suppress(Exception):  # a broken driver will fail the next request too
                backend.forget(request)
            continue
        result = None
        try:
            if failure is None or type(request) is m.Attach:  # which has a descriptor to take
                result = handlers[type(request)](request)
        except Exception as error:
            failure = failure or (number, _described(error, backend))
        if marked:
            _libc.fflush(None)
            os.write(1, OUTPUT_MARK)
            os.write(2, OUTPUT_MARK)
        if wants_reply:
            channel.send(m.pack_reply(number, marked, failure, result))
            failure = None
        backend.tidy()


def _handlers(backend: Backend, descriptors: socket.socket) -> dict[type, Callable[[Any], Any]]:
    def attach(request: m.Attach) -> None:
        segment = shared_memory.attach(descriptors, request.capacity, request.name)
        backend.attach(request.identifier, segment)

    return {
        m.ListPlatforms: backend.list_platforms,
        m.ChosenByPyOpenCL: backend.chosen_by_pyopencl,
        m.Open: backend.open,
        m.Properties: backend.properties,
        m.ImageFormats: backend.image_formats,
        m.Divide: backend.divide,
        m.Compile: backend.compile,
        m.Evaluate: backend.evaluate,
        m.Binary: backend.binary,
        m.Attach: attach,
        m.NewBuffer: backend.new_buffer,
        m.NewImage: backend.new_image,
        m.Copy: backend.copy,
        m.Upload: backend.upload,
        m.RunKernel: backend.run_kernel,
        m.Finish: backend.finish,
    }


def _described(error: Exception, backend: Backend) -> Exception:
    if described := backend.describe(error):
        return described
    if isinstance(error, OSError | MemoryError):
        return system_errors.explain(error)
    return RuntimeError(traceback.format_exc())


def _connect() -> list[socket.socket]:
    """The sockets for messages and for descriptors. Windows shares memory by name instead."""
    if sys.platform == "win32":
        return [socket.fromshare(sys.stdin.buffer.read())] * 2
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
