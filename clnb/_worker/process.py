"""The parent's handle on one worker process."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys
import time
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import shared_memory
from .capture import Capture, Captured
from .channel import Channel

_GRACE = 0.3  # seconds for a call to finish after Stop, which saves the device's arrays
_MESSAGE_BYTES = 8 << 20
_workers: "weakref.WeakSet[Worker]" = weakref.WeakSet()


class WorkerEnded(Exception):
    """The process is gone. `cause` is a signal's name, "timeout", or its exit status."""

    def __init__(self, cause: str, printed: Captured, messages: str) -> None:
        super().__init__(cause)
        self.cause, self.printed, self.messages = cause, printed, messages


class Worker:
    """Not thread-safe, but for `kill` and `release`: its owner holds a lock."""

    def __init__(self, env: Mapping[str, str]) -> None:
        ours, theirs = socket.socketpair()
        # Descriptors travel apart: a read that took several messages at once would drop them.
        self._descriptors, their_descriptors = socket.socketpair()
        inherited = theirs.fileno(), their_descriptors.fileno()
        with theirs, their_descriptors:
            self._process = subprocess.Popen(
                # -P keeps a learner's own numpy.py or random.py out of the worker.
                [sys.executable, "-P", "-m", "clnb._worker.main", *map(str, inherited)],
                env={**os.environ, **env, "PYTHONPATH": _import_path()},
                stdin=subprocess.PIPE,  # the worker ends when this closes
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                pass_fds=() if sys.platform == "win32" else inherited,
                start_new_session=True,  # Stop is sent to the notebook's whole process group
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            stdin, stdout, stderr = self._process.stdin, self._process.stdout, self._process.stderr
            assert stdin and stdout and stderr
            self.stdout = Capture(stdout, 0)
            self.stderr = Capture(stderr, _MESSAGE_BYTES)
            if sys.platform == "win32":
                # In a virtual environment the process that we started is only a launcher.
                stdin.write(b"?")
                stdin.write(theirs.share(int(self.stderr.take().text)).hex().encode() + b"\n")
        self._channel = Channel(ours)
        self._ids = itertools.count()
        self._garbage: list[int] = []
        self._end = weakref.finalize(self, _end, self._process, ours, self._descriptors)
        self.ending = "the driver's process ended"  # shown by the arrays that it took with it
        _workers.add(self)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._end.alive and not self.stdout.ended  # cheaper than asking the system

    def new_id(self) -> int:
        return next(self._ids)

    def release(self, identifier: int) -> None:
        """Free an object with the next message. Safe in a finalizer, on any thread."""
        self._garbage.append(identifier)

    def post(self, operation: str, *arguments: Any) -> None:
        """Start an operation and go on. If it fails, the next `call` raises."""
        self._send(operation, arguments, False, False)

    def call(
        self, operation: str, *arguments: Any, timeout: float | None = None, marked: bool = False
    ) -> Any:
        """Run a `Driver` method. After a `marked` call, returned or raised, `take_output`."""
        self._send(operation, arguments, True, marked)
        try:
            replied = self._await_reply(timeout)
        except BaseException:
            self._abandon_call(marked)
            raise
        if not replied:
            raise self._ended("timeout")
        succeeded, result = self._receive()
        if not succeeded:
            raise result
        return result

    def take_output(self) -> tuple[Captured, str]:
        return self.stdout.take(), self.stderr.take().text

    def share(self, capacity: int) -> tuple[int, np.ndarray]:
        memory, handle = shared_memory.create(capacity)
        identifier = self.new_id()
        name = handle if isinstance(handle, str) else None
        try:
            if isinstance(handle, int):
                socket.send_fds(self._descriptors, [b"."], [handle])
            # Not posted: the driver may touch the memory while it pins it.
            self.call("attach", identifier, capacity, name)
        except OSError:
            raise self._ended() from None
        except KeyboardInterrupt:  # the descriptor may have gone without its message
            self.kill()
            raise
        finally:
            if isinstance(handle, int):
                os.close(handle)
        return identifier, memory

    def kill(self) -> None:
        self._end()

    def _send(self, operation: str, arguments: Any, reply: bool, marked: bool) -> None:
        garbage = [self._garbage.pop() for _ in range(len(self._garbage))] if self._garbage else ()
        try:
            self._channel.send((operation, arguments, reply, marked, garbage))
        except OSError:
            raise self._ended() from None
        except KeyboardInterrupt:  # half a message may have gone
            self.kill()
            raise

    def _await_reply(self, timeout: float | None) -> bool:
        if self._channel.spin():
            return True
        deadline = time.monotonic() + timeout if timeout is not None else float("inf")
        # In slices, because Windows delivers Ctrl-C only between system calls.
        while not self._channel.wait(min(0.1, deadline - time.monotonic())):
            if not self._end.alive:
                break
            if time.monotonic() >= deadline:
                return False
        return True

    def _receive(self) -> Any:
        try:
            return self._channel.receive()
        except (EOFError, OSError):
            raise self._ended() from None
        except BaseException:
            self.kill()
            raise

    def _abandon_call(self, marked: bool) -> None:
        finished = False
        try:
            if self._channel.wait(_GRACE):
                finished, _ = self._channel.receive()
                if finished and marked:
                    self.take_output()
        except (EOFError, OSError):
            pass
        finally:
            if not finished:
                self.ending = "the driver was stopped"
                self.kill()

    def _ended(self, cause: str | None = None) -> WorkerEnded:
        if cause is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(2)
        self.kill()
        status = self._process.returncode
        if cause is None:
            cause = signal.Signals(-status).name if status and status < 0 else f"status {status}"
        return WorkerEnded(cause, *self.take_output())


def _import_path() -> str:
    """Lets the worker find this very clnb, installed or not."""
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    inherited = os.environ.get("PYTHONPATH")
    return os.pathsep.join([inherited, root] if inherited else [root])


def _end(process: "subprocess.Popen[bytes]", *connections: socket.socket) -> None:
    if process.poll() is None:
        if sys.platform == "win32":
            process.kill()
        else:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with any linker that it started
    assert process.stdin
    process.stdin.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5)
    for connection in connections:
        connection.close()


def _disown_workers() -> None:
    """A forked child must not talk to its parent's workers, end them or keep them alive."""
    for worker in _workers:
        if worker._end.detach() and worker._process.stdin:
            worker.ending = "this process was forked from the one that made it"
            worker._process.stdin.close()
            worker._channel.socket.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_workers)
