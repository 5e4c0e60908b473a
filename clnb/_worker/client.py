"""The parent's side of the talk with one worker: numbered requests, and their replies."""

import contextlib
import itertools
import math
import os
import socket
import sys
import threading
import time
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._base import stop
from . import messages, shared_memory, system_errors
from .capture import Captured
from .garbage import Garbage
from .messages import Reply, Request
from .process import Process

OPENCL = "clnb._worker.opencl"
_SLICE = 0.05  # seconds between looks at Stop, which Windows delivers only between system calls
_TRANSFER_GRACE = 30.0  # a transfer always ends, unless the driver hangs


class WorkerEnded(Exception):
    """The process is gone. `cause` is "timeout", or what `exit_status.name_of` gives."""

    def __init__(self, cause: str, printed: Captured, messages: str) -> None:
        super().__init__(cause)
        self.cause, self.printed, self.messages = cause, printed, messages


class Stopped(Exception):
    """A wait was given up, because Stop was pressed. The caller says what that means."""


class Worker:
    """Its owner holds a lock and `stop.held`. Only `kill` and `release` need neither."""

    def __init__(self, env: Mapping[str, str], module: str = OPENCL) -> None:
        """`module` is run as with `python -m`, and gives its backend to `server.run`."""
        try:
            self.process = Process(module, env)
        except OSError as error:
            raise system_errors.explain(error) from None
        self.output = Captured("", 0), ""  # stdout and stderr of the last marked request
        self.failed_request = 0  # the number of the request whose failure was last raised
        self._channel = self.process.channel
        self._packer = messages.Packer()
        self._ids = itertools.count()
        self._sending = threading.Lock()
        self._sent = self._asked = self._answered = self._abandoned = 0  # numbers of requests
        self._deadline = math.inf
        self._replies: dict[int, Reply] = {}
        self._garbage = Garbage(self._flush_garbage)
        weakref.finalize(self, self._garbage.close)

    @property
    def alive(self) -> bool:
        process = self.process
        return not (process.killed or process.stdout.ended)  # cheaper than asking the system

    @property
    def holds_arrays(self) -> bool:
        return self._garbage.has_owners

    def new_id(self, owner: object = None) -> int:
        """A name for an object in the worker, which is freed when `owner` goes."""
        identifier = next(self._ids)
        if owner is not None:
            self._garbage.tie(identifier, owner)
        return identifier

    def release(self, identifier: int) -> None:
        self._garbage.add(identifier)

    def post(self, request: Request) -> int:
        """Send a request that gets no reply. If it fails, the next one that gets a reply fails."""
        return self._send(request, False, False)

    def send(self, request: Request, marked: bool = False) -> int:
        """Send a request, and return the number to `wait` for. `marked` fills `output`."""
        self._asked = self._send(request, True, marked)
        return self._asked

    def wait(
        self, number: int, timeout: float | None = None, grace: float = _TRANSFER_GRACE
    ) -> Any:
        """The result of a request. Raises `Stopped` if none comes within `grace` of a Stop."""
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        while number not in self._replies:
            self._receive(grace)
        _, _, failure, result = self._replies.pop(number)
        if failure:
            self.failed_request, error = failure
            raise error
        return result

    def call(self, request: Request) -> Any:
        return self.wait(self.send(request))

    def abandon(self) -> None:
        """Nobody will wait for what has been sent. `settle` must come before more is."""
        self._abandoned = self._sent
        self._replies.clear()

    def settle(self) -> None:
        """Let abandoned work end, within its own time limit, and drop its results and failures."""
        if self._answered >= self._abandoned:
            return
        while self._answered < self._asked:
            self._receive(grace=0)
        self._abandoned, self._deadline = self.send(messages.Finish()), math.inf
        while self._answered < self._abandoned:
            self._receive(grace=0)

    def share(self, capacity: int, is_board: bool = False) -> tuple[int, np.ndarray]:
        try:
            memory, handle = shared_memory.create(capacity)
        except OSError as error:
            raise system_errors.explain(error) from None
        if sys.platform != "win32":
            assert isinstance(handle, int)
            try:
                socket.send_fds(self.process.descriptors, [b"."], [handle])
            except OSError:
                raise self._ended() from None
            finally:
                os.close(handle)
        identifier, name = self.new_id(), handle if isinstance(handle, str) else None
        # Not posted: the driver may touch the memory while it pins it.
        self.call(messages.Attach(identifier, capacity, name, is_board))
        return identifier, memory

    def kill(self, ending: str | None = None) -> None:
        """`ending` finishes the sentence "The array's contents were lost when"."""
        if ending:
            self.process.ending = ending
        self.process.kill()
        self._garbage.close()

    def _send(self, request: Request, wants_reply: bool, marked: bool) -> int:
        self._sent += 1
        packed = self._packer.pack(self._sent, wants_reply, marked, request)
        try:
            with self._sending:
                if self._garbage.waiting:  # first, as the request may need the room
                    self._send_garbage()
                self._channel.send(packed)
        except OSError:
            raise self._ended() from None
        return self._sent

    def _flush_garbage(self) -> None:
        with contextlib.suppress(OSError), self._sending:
            if self._garbage.waiting:
                self._send_garbage()

    def _send_garbage(self) -> None:
        forget = messages.Forget(self._garbage.take())
        self._channel.send(self._packer.pack(0, False, False, forget))

    def _receive(self, grace: float) -> None:
        if not self._channel.spin():
            self._sleep_until_reply(grace)
        try:
            reply = messages.unpack_reply(self._channel.receive())
        except (EOFError, OSError):
            raise self._ended() from None
        self._answered = reply.number
        if reply.marked:
            self.output = self._take_output()
        if reply.number > self._abandoned:
            self._replies[reply.number] = reply

    def _sleep_until_reply(self, grace: float) -> None:
        give_up = math.inf
        while not self.process.killed:
            if self._channel.wait(min(_SLICE, self._deadline - time.monotonic())):
                return
            # Its socket stays open if another process holds it, as Wine's server can.
            if self.process.has_exited() and not self._channel.wait(0):
                raise self._ended()
            now = time.monotonic()
            if now >= self._deadline:
                raise self._ended("timeout")
            if stop.requested() and now >= (give_up := min(give_up, now + grace)):
                raise Stopped

    def _take_output(self) -> tuple[Captured, str]:
        return self.process.stdout.take(), self.process.stderr.take().text

    def _ended(self, cause: str | None = None) -> WorkerEnded:
        cause = cause or self.process.cause_of_death()
        self.kill()
        return WorkerEnded(cause, *self._take_output())
