"""Pickled messages over a socket pair."""

import os
import pickle
import selectors
import socket
import sys
import time
from typing import Any

OUTPUT_MARK = b"\0clnb:end-of-output\0"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_HEADER = 8
_READ_BYTES, _BUFFER_BYTES = 1 << 14, 1 << 18
_AT_ONCE = getattr(socket, "MSG_DONTWAIT", 0)  # which Windows lacks
# Waking a process costs more than a tiny launch, so each side looks for a moment before it sleeps.
# The moment outlasts a virtual machine's wake-up, or two sleepers would never get back in step.
_SPIN_SECONDS = 1e-3 if CORES > 1 and _AT_ONCE else 0
_YIELD_AFTER = 100e-6  # by then the driver's threads may be waiting for this core
_MOST_SKIPS = 32


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.socket.setblocking(True)  # whatever socket.setdefaulttimeout says
        for buffer in socket.SO_SNDBUF, socket.SO_RCVBUF:  # macOS gives only 8 KiB
            connection.setsockopt(socket.SOL_SOCKET, buffer, _BUFFER_BYTES)
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            # Windows makes its pairs from TCP, which would hold a second message back for 200 ms.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._selector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._selector.register(connection, selectors.EVENT_READ)
        self._unread = bytearray()
        self._back_off = self._spins_to_skip = 0

    def send(self, message: Any) -> None:
        body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self.socket.sendall(len(body).to_bytes(_HEADER, "little") + body)

    def spin(self) -> bool:
        """Whether a message, or the end of the connection, comes at once."""
        if self._unread:
            return True
        if self._spins_to_skip:
            self._spins_to_skip -= 1
            return False
        start = time.perf_counter()
        while (waited := time.perf_counter() - start) < _SPIN_SECONDS:
            try:
                self._unread += self.socket.recv(_READ_BYTES, _AT_ONCE)
            except BlockingIOError:
                if waited > _YIELD_AFTER and sys.platform != "win32":
                    os.sched_yield()
                continue
            except OSError:  # `receive` will find the connection ended
                pass
            self._back_off //= 2
            return True
        # The kernels are long, or the other side is waiting for this very core.
        self._spins_to_skip = self._back_off = min(2 * self._back_off + 1, _MOST_SKIPS)
        return False

    def wait(self, seconds: float) -> bool:
        return bool(self._unread or self._selector.select(seconds))

    def receive(self) -> Any:
        unread = self._unread
        while len(unread) < (end := _HEADER + int.from_bytes(unread[:_HEADER], "little")):
            part = self.socket.recv(_READ_BYTES)
            if not part:
                raise EOFError
            unread += part
        body = unread[_HEADER:end]
        del unread[:end]
        return pickle.loads(body)
