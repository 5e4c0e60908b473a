"""Try one configuration of a sweep: run it, verify it, time it, and undo what it wrote."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._base.errors import ArgumentError, BuildError, KernelError, LaunchError
from .._devices.device import Device
from .._devices.selection import current_device
from .._launch.launch import Launch
from .._launch.listeners import Listener, default_timeout, listening, unobserved
from .idle_macros import Launched
from .launch_repeats import LaunchRepeater
from .runs import Effort, median_and_spread, timed
from .snapshot import Snapshot
from .stale_outputs import Outputs

_EFFORT = Effort(warm_up_seconds=0.02, seconds=0.1, fewest_repeats=3)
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


class TrialRunner:
    """Runs trials in this process. Each starts from things as they are now, and ends so."""

    def __init__(
        self, fn: Callable[..., object], verify: Callable[[], object] | None, timeout: float | None
    ) -> None:
        self._fn, self._verify, self._timeout = fn, verify, timeout
        self._snapshot, self._outputs = Snapshot(fn), Outputs()
        self._answer_is_there = verify is not None and self._complaint() is None

    def restore(self) -> None:
        self._snapshot.restore()

    def run(self, params: dict[str, Any]) -> Trial:
        limit, launched = _TimeLimit(self._timeout), Launched()
        try:
            with unobserved(), listening(self._snapshot):
                trial = self._judge(params, limit, launched)
        except Exception as error:
            status, reason = _failure(error)
            trial = Trial(params, status, reason)
        finally:
            self.restore()
        return replace(
            trial,
            reason=trial.reason and trial.reason[:_LONGEST_REASON],
            device=limit.device or current_device(),
            fingerprint=launched.fingerprint,
            unused_macros=launched.unused_macros,
        )

    def _judge(self, params: dict[str, Any], limit: _TimeLimit, launched: Launched) -> Trial:
        call = functools.partial(limit.call, self._fn, params)
        with listening(self._outputs), listening(launched):
            first = timed(call)
        if complaint := self._complaint():
            return Trial(params, "wrong", complaint)
        if not first.launches:
            return Trial(params, "error", "It launched no kernel, so it has no kernel time.")
        if self._answer_is_there and (
            name := self._outputs.unwritten(call, lambda: not self._complaint(), self.restore)
        ):
            return Trial(params, "wrong", _LEANED_ON_THE_ANSWER.format(name=name))
        runs = [first.times]
        if not first.simulated:
            self.restore()
            with default_timeout(self._timeout):  # `limit` would add the repeats together
                _, runs = LaunchRepeater(_EFFORT).time(lambda: self._fn(**params))
        kernel_time, spread = median_and_spread([run.kernel for run in runs])
        return Trial(params, "ok", kernel_time=kernel_time, spread=spread)

    def _complaint(self) -> str | None:
        if self._verify is None:
            return None
        try:
            with unobserved():
                verdict: Any = self._verify()
            return None if verdict is None or np.all(verdict) else "verify() returned False."
        except Exception as error:
            return f"verify() raised {described(error)}"


_LEANED_ON_THE_ANSWER = (
    "It passes only on the answer that {name} held before the sweep. If it is meant to read "
    "{name}, or to leave part of it alone, reset {name} before you call tune()."
)


class _TimeLimit(Listener):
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
        first = next((d for d in error.diagnostics if d.severity == "error"), None)
        if first is None:
            return "build failed", str(error)
        place = f"line {first.line}: " if first.line else ""
        return "build failed", place + first.message
    if isinstance(error, KernelError):
        return ("timed out" if error.timed_out else "crashed"), str(error)
    if isinstance(error, LaunchError | ArgumentError):
        return "refused", str(error)
    return "error", described(error)
