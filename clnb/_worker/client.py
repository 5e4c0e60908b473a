"""The parent's side of the talk with one worker: numbered requests, and their replies."""

import contextlib
import itertools
import math
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, Protocol

import numpy as np

from .._base import stop
from . import messages, rescue, shared_memory, system_errors
from .capture import Captured
from .garbage import Garbage
from .messages import Request
from .process import Process

OPENCL = "clnb._worker.opencl"
_SLICE = 0.05  # seconds between looks at Stop, which Windows delivers only between system calls
_TRANSFER_GRACE = 30.0  # a transfer always ends, unless the driver hangs
_KIND_CODES = {kind: code for code, kind in enumerate(messages.REQUEST_KINDS)}


class WorkerEnded(Exception):
    """The process is gone. `cause` is "timeout", "stopped", or what `exit_status.name_of` gives."""

    def __init__(self, cause: str, messages: str = "") -> None:
        super().__init__(cause)
        self.cause, self.messages = cause, messages


class Stopped(Exception):
    """A wait was given up, because Stop was pressed. The caller says what that means."""


class Owner(Protocol):
    """An array or an image in the parent, whose contents are in a worker."""

    nbytes: int
    label: Any  # stands for it, and does not keep it alive
    host: np.ndarray | None  # its contents, if the parent has them


class Worker:
    """Its user holds a lock and `stop.held`. `kill`, `release` and `stop_within` need neither."""

    def __init__(self, env: Mapping[str, str], module: str = OPENCL) -> None:
        """`module` is run as with `python -m`, and gives its backend to `server.run`."""
        try:
            self.process = Process(module, env)
        except OSError as error:
            raise system_errors.explain(error) from None
        self.printed = Captured("", 0)  # up to the last request that marked its output, or the end
        # A new object whenever an identifier is released. While it stays, old messages are valid.
        self.generation = object()
        # Gives the labels of the arrays that unfinished work may write.
        self.being_written: Callable[[], Collection[object]] = set
        self.can_rescue = False  # its arrays are in host memory
        self._rescued: set[int] = set()
        self._channel = self.process.channel
        self._ids = itertools.count()
        self._sending = threading.Lock()
        self._sent = self._asked = self._answered = self._abandoned = 0  # numbers of requests
        self._deadline, self._cause_if_late = math.inf, "timeout"
        self._garbage = Garbage(self._flush_garbage)

    @property
    def alive(self) -> bool:
        process = self.process
        return not (process.killed or process.stdout.ended)  # cheaper than asking the system

    @property
    def holds_arrays(self) -> bool:
        return self._garbage.has_owners

    def owners(self) -> list[Owner]:
        return list(self._garbage.owners().values())

    def new_id(self, owner: Owner | None = None) -> int:
        """A name for an object in the worker, which is freed when `owner` goes."""
        identifier = next(self._ids)
        if owner is not None:
            self._garbage.tie(identifier, owner)
        return identifier

    def release(self, identifier: int) -> None:
        self.generation = object()
        self._garbage.add(identifier)

    def post(self, request: Request) -> None:
        """Send a request that gets no reply. If it fails, the next one that gets a reply fails."""
        self._send(request, False, False)

    def call(
        self,
        request: Request,
        timeout: float | None = None,
        grace: float = _TRANSFER_GRACE,
        marks_output: bool = False,
    ) -> Any:
        """The result of a request. Raises `Stopped` if none comes within `grace` of a Stop."""
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._cause_if_late = "timeout"
        self._send(request, True, marks_output)
        failure, result = self._receive(grace)
        if failure:
            raise failure
        return result

    def abandon(self) -> None:
        """Nobody will wait for what has been sent. `settle` must come before more is."""
        self._abandoned = self._sent

    def settle(self) -> None:
        """Let abandoned work end, within its own time limit, and drop its results and failures."""
        if self._answered < self._abandoned:
            self._receive(grace=0)
            self._deadline = math.inf
            self._send(messages.Finish(), True, False)
            self.abandon()
            self._receive(grace=0)

    def share(self, capacity: int, is_for_progress: bool = False) -> tuple[int, np.ndarray]:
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
        self.call(messages.Attach(identifier, capacity, name, is_for_progress))
        return identifier, memory

    def stop_within(self, seconds: float) -> None:
        """Shorten the wait that another thread is in."""
        if (deadline := time.monotonic() + seconds) < self._deadline:
            self._deadline, self._cause_if_late = deadline, "stopped"

    def kill(self, ending: str | None = None) -> None:
        """`ending` finishes the sentence "The array's contents were lost when"."""
        if ending:
            self.process.ending = ending
        self.process.kill()
        self._garbage.close()

    def rescue_and_kill(self, ending: str | None = None) -> None:
        """For a worker that is busy but has not crashed. The smallest arrays are saved first.

        Call it again if more work was queued afterwards: what that would have written is dropped.
        """
        spoiled, owners = self.being_written(), self._garbage.owners()
        for identifier in self._rescued & owners.keys():
            if owners[identifier].label in spoiled:
                owners[identifier].host = None
        room = rescue.MOST_BYTES if self.can_rescue and self.alive else 0
        with contextlib.suppress(OSError, MemoryError):
            for identifier, owner in sorted(owners.items(), key=lambda item: item[1].nbytes):
                if owner.host is None and owner.label not in spoiled and owner.nbytes <= room:
                    owner.host = rescue.fetch(self.process.rescue, identifier)
                    self._rescued.add(identifier)
                    room -= owner.nbytes
        self.kill(ending)

    def _send(self, request: Request, wants_reply: bool, marks_output: bool) -> None:
        self._sent += 1
        if wants_reply:
            self._asked = self._sent
        kind_code = _KIND_CODES[type(request)]
        try:
            with self._sending:
                if self._garbage.waiting:  # first, as the request may need the room
                    self._send_garbage()
                self._channel.send((self._sent, wants_reply, marks_output, kind_code, (*request,)))
        except OSError:
            raise self._ended() from None

    def _flush_garbage(self) -> None:
        with contextlib.suppress(OSError), self._sending:
            if self._garbage.waiting:
                self._send_garbage()

    def _send_garbage(self) -> None:
        forget = messages.Forget(self._garbage.take())
        self._channel.send((0, False, False, _KIND_CODES[messages.Forget], (*forget,)))

    def _receive(self, grace: float) -> tuple[Exception | None, Any]:
        """The failure and the result of the last request that wants a reply."""
        failure = result = None
        while self._answered < self._asked:
            if not self._channel.spin():
                self._sleep_until_reply(grace)
            try:
                self._answered, has_marked_output, failure, result = self._channel.receive()
            except (EOFError, OSError):
                raise self._ended() from None
            if has_marked_output:
                self._take_output()
        return failure, result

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
                self.rescue_and_kill()
                raise self._ended(self._cause_if_late)
            if stop.requested() and now >= (give_up := min(give_up, now + grace)):
                raise Stopped

    def _take_output(self) -> str:
        """Returns what was written to standard error."""
        self.printed = self.process.stdout.take()
        return self.process.stderr.take().text

    def _ended(self, cause: str | None = None) -> WorkerEnded:
        cause = cause or self.process.cause_of_death()
        self.kill()
        return WorkerEnded(cause, self._take_output())
