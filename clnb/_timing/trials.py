"""Try one configuration of a sweep: run it, verify it, time it, and undo what it wrote."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._base.errors import ArgumentError, BuildError, KernelError, LaunchError
from .._base.words import listed
from .._devices.device import Device
from .._devices.selection import current_device
from .._launch.launch import Launch
from .._launch.listeners import Listener, listening, unobserved
from .._memory import allocation
from .idle_macros import Launched
from .runs import Effort, first_run, median_and_spread, repeat
from .snapshot import Snapshot
from .stale_outputs import Outputs
from .weak_arrays import all_of

_EFFORT = Effort(warm_up_seconds=0.02, seconds=0.1, fewest_repeats=3)
_BYSTANDER_BYTES = 1 << 30
_LONGEST_REASON = 1000


@dataclass(frozen=True)
class Trial:
    """One configuration. Unless `status` is "ok", it has a `reason` and no time."""

    params: dict[str, Any]
    status: str
    reason: str | None = None
    kernel_time: float | None = None
    spread: float | None = None
    device: Device | None = None
    fingerprint: str = field(default="", repr=False)
    unused_macros: dict[str, str] = field(default_factory=dict, repr=False)


class Bench:
    """Runs trials in this process. Each starts from the arrays as they are now, and ends so."""

    def __init__(
        self, fn: Callable[..., object], verify: Callable[[], object] | None, timeout: float | None
    ) -> None:
        self._fn, self._verify, self._timeout = fn, verify, timeout
        self._snapshot, self._outputs = Snapshot(durable=True), Outputs()
        # A crash also takes arrays that no launch has shown yet, such as a second kernel's.
        room = _BYSTANDER_BYTES
        for storage in sorted(allocation.live(), key=lambda storage: storage.nbytes):
            if not storage.lost and (room := room - storage.nbytes) >= 0:
                self._snapshot.keep(all_of(storage))
        self._snapshot.keep_reachable(fn)
        self._answer_is_there = verify is not None and self._complaint() is None

    def restore(self) -> None:
        self._snapshot.restore()

    def run(self, params: dict[str, Any]) -> Trial:
        limit, launched = _Limit(self._timeout), Launched()
        call = functools.partial(limit.call, self._fn, params)
        try:
            with unobserved():
                status, reason, times = self._judge(call, launched)
        except Exception as error:
            status, reason, times = *_failure(error), []
        finally:
            self.restore()
        kernel_time, spread = median_and_spread(times) if times else (None, None)
        reason = reason and reason[:_LONGEST_REASON]
        ran = limit.device or current_device(), launched.fingerprint, launched.unused_macros
        return Trial(params, status, reason, kernel_time, spread, *ran)

    def _judge(
        self, call: Callable[[], None], launched: Launched
    ) -> tuple[str, str | None, list[float]]:
        with listening(self._outputs), listening(launched):
            first = first_run(call, self._snapshot)
        if complaint := self._complaint():
            if drifting := listed(sorted(self._snapshot.drifting)):
                complaint = _DRIFTED.format(names=drifting) + complaint
            return "wrong", complaint, []
        if not first.launches:
            return "error", "It launched no kernel, so it has no kernel time.", []
        if self._answer_is_there and (
            name := self._outputs.unwritten(call, lambda: not self._complaint(), self.restore)
        ):
            return "wrong", _LEANED_ON_THE_ANSWER.format(name=name), []
        runs = [first] if first.simulated else repeat(call, self._snapshot, _EFFORT)
        return "ok", None, [run.kernel_time for run in runs]

    def _complaint(self) -> str | None:
        if self._verify is None:
            return None
        try:
            with unobserved():
                verdict: Any = self._verify()
            return None if verdict is None or np.all(verdict) else "verify() returned False."
        except Exception as error:
            return f"verify() raised {described(error)}"


_DRIFTED = (
    "fn changes the array for {names} before it launches, and tune() cannot undo that, so this "
    "may be right. Change the array before you call tune(). "
)
_LEANED_ON_THE_ANSWER = (
    "It passes only on the answer that {name} held before the sweep. If it is meant to read "
    "{name}, or to leave part of it alone, reset {name} before you call tune()."
)


class _Limit(Listener):
    """Shares the time allowed among a call's launches, so that an endless loop of them ends too."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._spent = 0.0
        self.device: Device | None = None

    def call(self, fn: Callable[..., object], params: dict[str, Any]) -> None:
        self._spent = 0.0
        with listening(self):
            fn(**params)

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        self.device = launch.device
        if self._seconds is None:
            return proceed()
        left, start = self._seconds - self._spent, time.perf_counter()
        if launch.timeout is not None and launch.timeout < left:
            proceed()
        else:
            try:
                if left <= 0:
                    raise KernelError("", timed_out=True)
                proceed(timeout=left)
            except KernelError as error:
                if error.timed_out:
                    error.args = (
                        f"{launch.kernel.name} had not finished after timeout={self._seconds:g} "
                        "seconds.",
                    )
                raise
        self._spent += time.perf_counter() - start


def described(error: BaseException) -> str:
    return ": ".join(filter(None, [type(error).__name__, str(error).strip()]))


def _failure(error: Exception) -> tuple[str, str]:
    if isinstance(error, BuildError):
        errors = [d for d in error.diagnostics if d.severity == "error"]
        place = f"line {errors[0].line}: " if errors and errors[0].line else ""
        return "build failed", place + errors[0].message if errors else str(error)
    if isinstance(error, KernelError):
        return "timed out" if error.timed_out else "crashed", str(error)
    if isinstance(error, LaunchError | ArgumentError):
        return "refused", str(error)
    return "error", described(error)
