"""Runs a launch on the simulator before the device gets it."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .._base.errors import BuildError, KernelError
from .._check.check import Report
from .._check.finding import Finding
from .._check.inspection import Inspection, Plan, inspect
from .._launch.arguments.numpy_arrays import NumpyArgument
from .._launch.launch import Launch
from .._launch.listeners import Listener, listening, unobserved
from .cases import Case
from .outcomes import Failed, Failure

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
    """Checks with limits of its own, and raises `Failed` in place of a buggy or endless launch.

    An answer with atomics must be right whoever comes first, so it is tried in two orders.
    `results` then has the NumPy arrays that each left, by name.
    """

    def __init__(self, case: Case, seconds: float, launch_is_given: bool) -> None:
        self._plan = replace(_plan(seconds), cure=True, launch_is_given=launch_is_given)
        self._case = case
        self._gaps: dict[str, None] = {}
        self.results: list[dict[str, np.ndarray]] = []

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        try:
            with unobserved(), listening(self):
                yield
        except BuildError as error:
            raise Failed(Failure.of_build(error, self._case)) from None
        except KernelError as error:
            problem = "it does not finish" if error.timed_out else "it crashes"
            failure = Failure("check", problem, self._case, [str(error)], repeatable=False)
            raise Failed(failure) from None

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        for reverse in False, True:
            with unobserved():
                found = inspect(launch, replace(self._plan, reverse=reverse))
            if found.findings or found.may_hang:
                raise Failed(_bug(found, launch.kernel.name, self._case))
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

    def gap(self) -> Failure | None:
        if not self._gaps:
            return None
        problem = "its result is right, but it could not be checked for bugs"
        return Failure("check", problem, self._case, [*self._gaps], unchecked=True)


def _bug(found: Inspection, kernel: str, case: Case) -> Failure:
    if not found.findings:
        advice = [f"The simulator stopped {kernel}. {found.why_stopped}"]
        return Failure("check", "it does not finish", case, advice, repeatable=False)
    # A grader tells what to do, but does not hand over the lines.
    findings = [replace(one, fixed=None, diff=()) for one in found.findings]
    report = Report(findings, launches=[(kernel, found.work_items)])
    kind = findings[0].kind
    problem, advice = _BUGS[kind], [_LUCK] if kind == "race" else []
    if kind == "barrier-divergence" and "barrier" not in findings[0].message:
        problem = "work-items do not agree on a call that they must all make"  # a shuffle or a copy
    return Failure("check", problem, case, advice, report=report, repeatable=not found.may_hang)


def warnings_of(launch: Launch, seconds: float) -> list[Finding]:
    with unobserved():
        return inspect(launch, replace(_plan(seconds), warn=True, launch_is_given=True)).warnings


def _plan(seconds: float) -> Plan:
    """An exercise's limit is on the run alone, and explaining a bug gets a third more."""
    in_all = seconds + seconds / 3
    return Plan(_ALL_WORK_ITEMS, in_all, run_seconds=seconds, keeps_results=True)
