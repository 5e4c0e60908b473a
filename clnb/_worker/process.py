"""Start and end a worker's process, and hold the pipes and sockets that lead to it."""

import atexit
import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import environment, exit_status
from .capture import Capture
from .channel import Channel

if sys.platform == "win32":
    from .windows import WindowsJob

_MESSAGE_BYTES = 8 << 20
_START = str(Path(__file__).with_name("start.py"))
_running: "set[Process]" = set()
# Never freed, because Popen's finalizer is Python code, which could swallow a Stop.
_popens: "list[subprocess.Popen[bytes]]" = []


class Process:
    def __init__(self, module: str, env: Mapping[str, str]) -> None:
        with contextlib.ExitStack() as ours, contextlib.ExitStack() as theirs:
            # Descriptors travel apart: a read that took several messages at once would drop them.
            pairs = [
                (ours.enter_context(near), theirs.enter_context(far))
                for near, far in (socket.socketpair() for _ in range(3))
            ]
            (connection, self.descriptors, self.rescue), far_ends = zip(*pairs, strict=True)
            self._popen = _start(module, environment.for_worker(env), far_ends, ours)
            self._ending = ours.pop_all()
        assert self._popen.stdout and self._popen.stderr
        self.stdout = Capture(self._popen.stdout, 0)
        self.stderr = Capture(self._popen.stderr, _MESSAGE_BYTES)
        self.channel = Channel(connection)
        self.pid = self._popen.pid
        self.killed = False
        self.ending = "the driver's process ended"  # shown by the arrays that it took with it
        _running.add(self)
        _popens.append(self._popen)

    def has_exited(self) -> bool:
        return self._popen.poll() is not None

    def kill(self) -> None:
        self.killed = True
        with contextlib.suppress(KeyError):  # an earlier call, or another thread, has done it
            _running.remove(self)
            self._ending.close()

    def cause_of_death(self) -> str:
        """A signal's name, Windows's reason, or the exit status."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(2)
        self.kill()
        return exit_status.name_of(self._popen.returncode or 0)

    def disown(self) -> None:
        """A forked child must not talk to its parent's workers, end them or keep them alive."""
        self.killed = True
        self.ending = "this process was forked from the one that made it"
        assert self._popen.stdin
        self._popen.stdin.close()
        self.channel.socket.close()


def _start(
    module: str, env: dict[str, str], sockets: Sequence[socket.socket], ending: contextlib.ExitStack
) -> "subprocess.Popen[bytes]":
    """The worker gets the sockets. It ends when `ending` closes, or when our process ends."""
    # -P keeps the script's own folder out of the search for modules.
    arguments = ["-P", _START, module]
    pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    if sys.platform == "win32":
        # A virtual environment's python.exe only launches the real one. Like multiprocessing, we
        # start the real one, since sockets and jobs must be given to the worker's own process.
        python = getattr(sys, "_base_executable", sys.executable)
        if python != sys.executable:
            env["__PYVENV_LAUNCHER__"] = sys.executable
        flags = subprocess.CREATE_NO_WINDOW  # and a console of its own, which Ctrl+C does not reach
        process = subprocess.Popen(
            [python, *arguments], env=env, bufsize=0, creationflags=flags, **pipes
        )
        ending.callback(_end, process)
        ending.callback(WindowsJob(process.pid).close)
        assert process.stdin
        with process.stdin:
            process.stdin.write(pickle.dumps([one.share(process.pid) for one in sockets]))
    else:
        numbers = [connection.fileno() for connection in sockets]
        process = subprocess.Popen(
            [sys.executable, *arguments, *map(str, numbers)],
            env=env,
            bufsize=0,
            pass_fds=numbers,
            start_new_session=True,  # Stop is sent to the notebook's whole process group
            **pipes,  # the worker ends when its standard input closes
        )
        ending.callback(_end, process)
    return process


def _end(process: "subprocess.Popen[bytes]") -> None:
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


@atexit.register
def _kill_all() -> None:
    for process in list(_running):
        process.kill()


def _disown_all() -> None:
    while _running:
        _running.pop().disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
