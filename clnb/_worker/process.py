"""Start and end a worker's process, and hold the pipes and sockets that lead to it."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Mapping

from . import environment
from .capture import Capture
from .channel import Channel

_MESSAGE_BYTES = 8 << 20
_processes: "weakref.WeakSet[Process]" = weakref.WeakSet()


class Process:
    def __init__(self, module: str, env: Mapping[str, str]) -> None:
        with contextlib.ExitStack() as sockets:
            ours, theirs = map(sockets.enter_context, socket.socketpair())
            # Descriptors travel apart: a read that took several messages at once would drop them.
            self.descriptors, their_descriptors = map(sockets.enter_context, socket.socketpair())
            inherited = theirs.fileno(), their_descriptors.fileno()
            self._popen = subprocess.Popen(
                # -P keeps a learner's own numpy.py or random.py out of the worker.
                [sys.executable, "-P", "-m", module, *map(str, inherited)],
                env=environment.for_worker(env),
                stdin=subprocess.PIPE,  # the worker ends when this closes
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                pass_fds=() if sys.platform == "win32" else inherited,
                start_new_session=True,  # Stop is sent to the notebook's whole process group
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            sockets.pop_all()
        self._end = weakref.finalize(self, _end, self._popen, ours, self.descriptors)
        with theirs, their_descriptors:
            stdin, stdout, stderr = self._popen.stdin, self._popen.stdout, self._popen.stderr
            assert stdin and stdout and stderr
            self.stdout = Capture(stdout, 0)
            self.stderr = Capture(stderr, _MESSAGE_BYTES)
            if sys.platform == "win32":
                # In a virtual environment the process that we started is only a launcher.
                stdin.write(b"?")
                stdin.write(theirs.share(int(self.stderr.take().text)).hex().encode() + b"\n")
        self.channel = Channel(ours)
        self.pid = self._popen.pid
        self.killed = False
        self.ending = "the driver's process ended"  # shown by the arrays that it took with it
        _processes.add(self)

    def kill(self) -> None:
        self.killed = True
        self._end()

    def cause_of_death(self) -> str:
        """A signal's name, or the exit status."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(2)
        self.kill()
        status = self._popen.returncode
        return signal.Signals(-status).name if status and status < 0 else f"status {status}"

    def disown(self) -> None:
        """A forked child must not talk to its parent's workers, end them or keep them alive."""
        self.killed = True
        if self._end.detach() and self._popen.stdin:
            self.ending = "this process was forked from the one that made it"
            self._popen.stdin.close()
            self.channel.socket.close()


def _end(process: "subprocess.Popen[bytes]", *connections: socket.socket) -> None:
    if process.poll() is None:
        if sys.platform == "win32":
            process.kill()
        else:
            # macOS refuses to signal a group whose leader has just ended.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # with any linker that it started
    assert process.stdin
    process.stdin.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5)
    for connection in connections:
        connection.close()


def _disown_all() -> None:
    for process in _processes:
        process.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
