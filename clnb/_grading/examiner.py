"""Runs a launch on the simulator before the device gets it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._base.errors import KernelError
from .._check.check import Report
from .._check.finding import Finding
from .._check.inspection import Inspection, Plan, inspect
from .._launch.arguments.numpy_arrays import NumpyArgument
from .._launch.launch import Launch
from .._launch.listeners import Listener, unobserved
from .cases import Case
from .outcomes import Failure

# The simulator has finished by then, so this is for a compiler or a GPU that a class keeps busy.
DEVICE_SECONDS = 30.0
_ALL_WORK_ITEMS = 1 << 24
_BUGS = {
    "out-of-bounds": "it goes outside an array",
    "race": "it has a race",
    "barrier-divergence": "only part of a work-group reaches a barrier",
    "uninitialized": "it uses a value that was never set",
    "undefined": "it does something that OpenCL leaves undefined",
}
_LUCK = "A race fails whatever the result, because the next run may differ."


class Examiner(Listener):
    """Checks with limits of its own, and keeps a buggy or endless launch off the device.

    An answer with atomics must be right whoever comes first, so it is tried in two orders.
    `results` then has the NumPy arrays that each left, by name.
    """

    def __init__(self, seconds: float, launch_is_given: bool) -> None:
        self._plan = replace(_plan(seconds), cure=True, launch_is_given=launch_is_given)
        self._kernel = ""
        self._inspection = Inspection()
        self._gaps: dict[str, None] = {}
        self.results: list[dict[str, np.ndarray]] = []

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        self._kernel = launch.kernel.name
        for reverse in False, True:
            with unobserved():
                found = inspect(launch, replace(self._plan, reverse=reverse))
            self._inspection = found
            if found.findings or found.may_hang:
                return
            if not found.has_atomics or found.results is None:
                break
            self.results.append(
                {
                    argument.parameter.name: argument.unpacked(elements)
                    for argument, elements in zip(launch.arguments, found.results, strict=True)
                    if isinstance(argument, NumpyArgument) and argument.written and argument.nbytes
                }
            )
        self._gaps |= dict.fromkeys(found.unchecked)
        proceed(timeout=DEVICE_SECONDS)

    def bug(self, case: Case) -> Failure | None:
        """What kept the latest launch off the device."""
        found = self._inspection
        # A grader tells what to do, but does not hand over the lines.
        if findings := [replace(one, fixed=None, diff=()) for one in found.findings]:
            report = Report(findings, launches=[(self._kernel, found.work_items)])
            problem, again = _problem(findings[0]), not found.may_hang
            advice = [_LUCK] if findings[0].kind == "race" else []
            return Failure("check", problem, case, advice, report=report, repeatable=again)
        if found.may_hang:
            advice = [f"The simulator stopped {self._kernel}. {found.why_stopped}"]
            return Failure("check", "it does not finish", case, advice, repeatable=False)
        return None

    def crash(self, case: Case, error: KernelError) -> Failure:
        problem = "it does not finish" if error.timed_out else "it crashes"
        return Failure("check", problem, case, [str(error)], repeatable=False)

    def gap(self, case: Case) -> Failure | None:
        if not self._gaps:
            return None
        problem = "its result is right, but it could not be checked for bugs"
        return Failure("check", problem, case, [*self._gaps], unchecked=True)


def _problem(finding: Finding) -> str:
    if finding.kind == "barrier-divergence" and "barrier" not in finding.message:
        return "work-items do not agree on a call that they must all make"  # a shuffle, or a copy
    return _BUGS[finding.kind]


def warnings_of(launch: Launch, seconds: float) -> list[Finding]:
    with unobserved():
        return inspect(launch, replace(_plan(seconds), warn=True, launch_is_given=True)).warnings


def _plan(seconds: float) -> Plan:
    """An exercise's limit is on the run alone, and explaining a bug gets a third more."""
    in_all = seconds + seconds / 3
    return Plan(_ALL_WORK_ITEMS, in_all, run_seconds=seconds, keeps_results=True)
