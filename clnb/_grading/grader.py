"""Run an answer on cases: the simulator's check first, then the device, then the trace."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np

from .._base.errors import ArgumentError, BuildError, Error, KernelError, LaunchError
from .._base.words import listed
from .._building.parameters import Parameter
from .._check.check import Report
from .._check.inspection import Inspection
from .._launch.kernels import Kernel
from .._launch.launch import Launch
from .._launch.listeners import Listener, listening, unobserved
from .._trace.model import Model
from .._trace.simulation import trace_launch
from .budget import Budget
from .cases import Case, copies
from .compare import Mismatch, is_vector, magnitude, mismatch, poisoned
from .debug_line import DebugLine
from .examiner import Examiner
from .outcomes import Failure

# The simulator has finished by then, so this is for a compiler or a GPU that a class keeps busy.
_DEVICE_SECONDS = 30.0
_BUGS = {
    "out-of-bounds": "it goes outside an array",
    "race": "it has a race",
    "barrier-divergence": "only part of a work-group reaches a barrier",
    "uninitialized": "it uses a value that was never set",
    "undefined": "it does something that OpenCL leaves undefined",
}
_LUCK = "A race fails whatever the result, because the next run may differ."

_ORDER = (
    "The device gave the right result this time. The simulator, where work-items take their turns "
    "at the atomics in another order, did not. If atomic_cmpxchg does not return the value that "
    "you expected, it has changed nothing: try it again in a loop."
)


def arguments_for(kernel: Kernel, case: Case) -> dict[str, Any]:
    """Copies of the inputs, poisoned outputs, and whichever sizes the kernel asks for."""
    parameters = _parameters(kernel)
    needed = list(dict.fromkeys([*case.inputs, *case.expected]))
    missing = [name for name in needed if name not in parameters]
    extra = [name for name in parameters if name not in needed and name not in case.size]
    if missing or extra:
        faults = [f"has no parameter {listed(missing, 'or')}"] * bool(missing)
        faults += [f"takes {listed(extra)}, which the exercise does not pass"] * bool(extra)
        raise ArgumentError(
            f"{kernel.name} {', and '.join(faults)}. Arguments go by name, so keep the starter's "
            "parameters."
        )
    outputs = {
        name: poisoned(expected, _storage(expected.dtype, parameters[name].dtype))
        for name, expected in case.expected.items()
        if name not in case.inputs
    }
    known = {**case.size, **outputs, **copies(case.inputs)}
    return {name: known[name] for name in parameters}


def launch(kernel: Kernel, case: Case, arguments: Mapping[str, Any], timeout: float | None) -> None:
    (kernel.define(**case.defines) if case.defines else kernel)(
        *arguments.values(),
        global_size=case.global_size,
        local_size=case.local_size,
        timeout=timeout,
    )


def _parameters(kernel: Kernel) -> dict[str, Parameter]:
    return {parameter.name: parameter for parameter in kernel.info().parameters}


def _storage(expected: np.dtype, declared: np.dtype | None) -> np.dtype:
    """NumPy computes in 64 bits. An output is that wide only if the kernel's type is."""
    if expected not in (np.float64, np.int64, np.bool_):
        return expected
    kinds = "f" if expected.kind == "f" else "iu"
    if declared is not None and declared.base.kind in kinds:
        return declared.base
    return np.dtype(f"{kinds[0]}4")


@dataclass(frozen=True)
class Grader:
    budget: Budget
    tolerance: float
    any_order: Collection[str]
    seconds: float
    signature: str  # the starter's, if there is one

    def first_failure(self, kernel: Kernel, cases: Sequence[Case]) -> Failure | None:
        floors = {n: magnitude([case.expected[n] for case in cases]) for n in cases[0].expected}
        # A wrong result at a later size is more use to hear of than a gap in this one's check.
        gap = budgeted = None
        for case in cases:
            examiner = Examiner(self.seconds)
            if failure := self._wrong(kernel, case, examiner, floors):
                return _with_debugger(kernel, failure)
            gap = gap or _unchecked(case, examiner.inspection)
            if case.size == self.budget.size:
                budgeted = case
        return gap or (self._over_budget(kernel, budgeted) if budgeted and self.budget else None)

    def _wrong(
        self, kernel: Kernel, case: Case, examiner: Examiner, floors: Mapping[str, float]
    ) -> Failure | None:
        arguments = None
        try:
            arguments = arguments_for(kernel, case)
            before = copies(arguments)
            with unobserved(), listening(examiner):
                launch(kernel, case, arguments, _DEVICE_SECONDS)
        except BuildError as error:
            return Failure("it does not build", case if case.defines else None, [str(error)])
        except ArgumentError as error:
            advice = [str(error)]
            if self.signature and arguments is not None:
                # The rest of the message is for whoever owns the arrays, and the learner does not.
                fault = str(error).partition(". ")[0].removesuffix(".")
                advice = [f"{fault}. The arguments are fixed, so keep the starter's parameters."]
            advice += [f"{self.signature}\n"] * bool(self.signature)
            return Failure("its parameters do not fit the exercise", None, advice)
        except LaunchError as error:
            return Failure("it cannot be launched", case, [str(error)])
        except KernelError as error:
            problem = "it does not finish" if error.timed_out else "it crashes"
            advice = [str(error), *examiner.inspection.remarks]
            return Failure(problem, case, advice, repeatable=False)
        if failure := self._buggy(kernel, case, examiner.inspection):
            return failure
        for name, value in case.inputs.items():
            readonly = isinstance(value, np.ndarray) and name not in case.expected
            if readonly and value.tobytes() != arguments[name].tobytes():
                advice = [f"Only {listed(case.expected)} may change. Declare {name} const."]
                return Failure(f"it changes its input {name}", case, advice)
        for results in arguments, *examiner.results:
            for name, expected in case.expected.items():
                if found := name in results and mismatch(
                    name,
                    expected,
                    results[name],
                    None if name in case.inputs else before[name],
                    tolerance=self.tolerance,
                    floor=floors[name],
                    in_order=name not in self.any_order,
                ):
                    advice = [] if results is arguments else [_ORDER]
                    return _wrong_values(case, found, _parameters(kernel)[name], advice)
        return None

    def _buggy(self, kernel: Kernel, case: Case, inspection: Inspection) -> Failure | None:
        if findings := inspection.findings:
            report = Report(findings, launches=[(kernel.name, inspection.work_items)])
            problem = _BUGS[findings[0].kind]
            advice = [_LUCK] * (findings[0].kind == "race")
            return Failure(problem, case, advice, report=report, repeatable=not inspection.may_hang)
        if inspection.may_hang:
            advice = inspection.remarks or [
                f"It had {self.seconds:g} s on the simulator, and did not finish there. "
                f"{inspection.loop or 'Look for a loop whose condition never becomes false.'}"
            ]
            return Failure("it does not finish", case, advice, repeatable=False)
        return None

    def _over_budget(self, kernel: Kernel, case: Case) -> Failure | None:
        tracer = _Tracer()
        with unobserved(), listening(tracer):
            launch(kernel, case, arguments_for(kernel, case), None)
        traced = tracer.traced
        vectors = [name for name, parameter in _parameters(kernel).items() if is_vector(parameter)]
        # Part of a trace can prove that an answer is over its budget, but not that it is within.
        if excess := traced.traced and self.budget.excess(traced, tracer.group, vectors):
            advice = ["The result is right, so only the budget is left.", *excess.advice]
            to_trace = "" if excess.cured else kernel.name
            return Failure(
                excess.problem, case, advice, repeatable=traced.complete, to_trace=to_trace
            )
        if not traced.complete:
            problem = "its result is right, but its budget could not be measured"
            return Failure(problem, case, traced.notes, repeatable=False)
        return None


def _with_debugger(kernel: Kernel, failure: Failure) -> Failure:
    if failure.case is None or failure.report:
        return failure
    try:
        with unobserved(), listening(pointer := DebugLine(failure.mismatch)):
            launch(kernel, failure.case, arguments_for(kernel, failure.case), None)
    except Error:  # it does not build, or cannot be launched
        return failure
    return replace(failure, debug=pointer.line)


class _Tracer(Listener):
    """Traces in place of the launch."""

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        self.group = tuple(launch.geometry.local_size)
        with unobserved():
            self.traced, _ = trace_launch(launch, Model())


def _unchecked(case: Case, inspection: Inspection) -> Failure | None:
    gaps = [*inspection.unchecked, *inspection.remarks]
    problem = "its result is right, but it could not be checked for bugs"
    return Failure(problem, case, gaps, repeatable=False) if gaps else None


def _wrong_values(case: Case, found: Mismatch, parameter: Parameter, advice: list[str]) -> Failure:
    count, total, first = int(found.wrong.sum()), found.wrong.size, found.first
    advice = advice + [f"{count:,} of the {total:,} values are wrong."] * (total > 1)
    if scalars := [f"{k} = {v}" for k, v in case.inputs.items() if isinstance(v, Number | tuple)]:
        advice.append(f"It was given {listed(scalars)}.")
    if not found.in_order:
        problem = f"{found.name} does not hold the right values"
        advice.append("Their order is free, so both sides are shown sorted.")
    elif found.unwritten[first]:
        problem = f"{found.first_in_c(parameter)} is never written"
    else:
        problem = f"{found.first_in_c(parameter)} is wrong"
    if found.name in case.inputs:
        return Failure(problem, case, advice, found)
    written = found.actual[found.wrong & ~found.unwritten]
    junk = np.isnan(written) if written.dtype.kind == "f" else (written >> 16) == 0x5A5A
    if junk.any():
        advice.append(
            f"The grader fills {found.name} with junk first. If you add to an element, set it "
            "before you do."
            + " NaN also comes from 0 / 0, or the root of a negative."
            * (written.dtype.kind == "f")
        )
    return Failure(problem, case, advice, found)
