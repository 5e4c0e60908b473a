"""An answer that is one kernel, which the grader launches."""

import contextlib
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._base.errors import ArgumentError, Error, LaunchError
from .._base.words import listed
from .._building.headers import read_source_file
from .._check.finding import Finding
from .._clang.compiler import CompileError
from .._devices.selection import current_device, find
from .._launch.kernels import Kernel, Program, build, builds_of
from .._launch.launch import Launch
from .._launch.listeners import Listener, listening, unobserved
from .cases import Case, copies
from .compare import junk_outputs
from .debug_line import line_to_mistake
from .examiner import Examiner, warnings_of
from .grader import Answer
from .outcomes import Failure
from .results import ResultComparison, junk_advice, require_same_inputs, wrong_values
from .rules import Rules

_ORDER = (
    "The device gave the right result this time. The simulator, where work-items take their turns "
    "at the atomics in another order, did not. Numbers from an atomic counter come in any order. "
    "If you use atomic_cmpxchg, call it in a loop until it returns the value that you expected."
)


def kernel_in(given: object, name: str, device: str | None, call: str) -> Kernel:
    """Takes a kernel, a program, source text or a file. `call` shows how to pass a kernel."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.endswith(".cl")):
        path = Path(given)
        given = build(read_source_file(path), include_dirs=[path.parent], device=device)
    if isinstance(given, str):
        given = build(given, device=device)
    if isinstance(given, Program):
        kernels = given.kernels
        if name not in kernels and len(kernels) != 1:
            raise ArgumentError(f"The source has no kernel named {name}.")
        given = kernels.get(name) or next(iter(kernels.values()))
    if not isinstance(given, Kernel):
        getattr(given, "program", None)  # what a failed build leaves raises BuildError here
        instead = "" if given is None else f", not this {type(given).__name__}"
        raise ArgumentError(f"Pass the kernel that your %%cl cell defines{instead}: {call}")
    builds = builds_of(given.program)
    if device and (builds.pinned or current_device()) != (wanted := find(device)):
        return Program(given.program.source, builds.source, builds.options, wanted)[given.name]
    return given


class KernelAnswer(Answer):
    """`signature` is the starter's, if there is one."""

    def __init__(self, kernel: Kernel, rules: Rules, signature: str) -> None:
        self._kernel, self._rules, self._signature = kernel, rules, signature
        self._parameters = {parameter.name: parameter for parameter in kernel.info().parameters}
        self._dimensions = builds_of(kernel.program).first.kernels[kernel.name].found.dimensions

    def run(self, case: Case) -> dict[str, Any]:
        arguments = self._arguments(case)
        self._launch(case, arguments)
        return arguments

    def attempt(self, case: Case, comparison: ResultComparison) -> Failure | None:
        case = case.in_dimensions(self._dimensions)
        examiner = Examiner(case, self._rules.seconds, launch_is_given=True)
        arguments = None
        try:
            arguments = self._arguments(case)
            junk = {name: v for name, v in copies(arguments).items() if name not in case.inputs}
            with examiner.watching():
                self._launch(case, arguments)
        except ArgumentError as error:
            return self._misfit(error, names_fit=arguments is not None)
        except LaunchError as error:
            return Failure("launch", "it cannot be launched", case, [str(error)])
        require_same_inputs(case, arguments, "Declare {} const.")
        for results in arguments, *examiner.results:
            if found := comparison.first_mismatch(case, results, junk):
                place = found.first_in_c(self._parameters[found.name])
                failure = wrong_values(case, found, place, [] if results is arguments else [_ORDER])
                return failure.advising(*junk_advice(found)) if found.name in junk else failure
        return examiner.gap()

    def over_budget(self, case: Case) -> Failure | None:
        case = case.in_dimensions(self._dimensions)
        launch = self._held_back(case, self._arguments(case))
        return self._rules.budget.failure_of_launch(launch, case) if launch else None

    def explained(self, failure: Failure, debugger: bool) -> Failure:
        if (case := failure.case) is None or failure.stage == "build":
            return failure
        if failure.stage in ("check", "result"):
            failure = failure.advising(*self._about_dimensions(case))
        if failure.report:
            return failure
        with contextlib.suppress(Error, CompileError):  # it cannot be launched, or not simulated
            if failure.stage == "result":
                logged = [str(d) for d in self._kernel.program.diagnostics if d.severity != "note"]
                advice = [*failure.advice, *logged]
                # One line opens the debugger, and it is at the wrong value.
                warnings = [replace(one, debug="") for one in self._warnings(case)]
                if failure.mismatch and any(one.kind == "nan" for one in warnings):
                    guess = junk_advice(failure.mismatch)  # the warning knows the cause
                    advice = [line for line in advice if line not in guess]
                failure = replace(failure, advice=advice, warnings=warnings)
            if debugger and (launch := self._held_back(case, self._arguments(case))):
                failure = replace(failure, debug=line_to_mistake(launch, failure.mismatch))
        return failure

    def _warnings(self, case: Case) -> list[Finding]:
        """Without those that only come of the junk in the outputs."""

        def given(arguments: Mapping[str, Any]) -> list[Finding]:
            launch = self._held_back(case, arguments)
            return warnings_of(launch, self._rules.seconds) if launch else []

        arguments = self._arguments(case)
        with_junk = {(warning.kind, warning.place) for warning in given(arguments)}
        if not with_junk:
            return []
        for name in case.expected.keys() - case.inputs.keys():
            arguments[name][...] = 1
        return [one for one in given(arguments) if (one.kind, one.place) in with_junk]

    def _arguments(self, case: Case) -> dict[str, Any]:
        """Copies of the inputs, poisoned outputs, and whichever sizes the kernel asks for."""
        parameters = self._parameters
        needed = list(dict.fromkeys([*case.inputs, *case.expected]))
        missing = [name for name in needed if name not in parameters]
        extra = [name for name in parameters if name not in needed and name not in case.size]
        if missing or extra:
            faults = [f"has no parameter {listed(missing, 'or')}"] if missing else []
            faults += [f"takes {listed(extra)}, which the exercise does not pass"] if extra else []
            raise ArgumentError(
                f"{self._kernel.name} {', and '.join(faults)}. Arguments go by name, so keep the "
                "starter's parameters."
            )
        known = {**case.size, **junk_outputs(case, parameters), **copies(case.inputs)}
        return {name: known[name] for name in parameters}

    def _launch(self, case: Case, arguments: Mapping[str, Any]) -> None:
        case = case.in_dimensions(self._dimensions)
        kernel = self._kernel.define(**case.defines) if case.defines else self._kernel
        kernel(*arguments.values(), global_size=case.global_size, local_size=case.local_size)

    def _held_back(self, case: Case, arguments: Mapping[str, Any]) -> Launch | None:
        """The launch that the call makes, which does not reach the device."""
        with unobserved(), listening(holder := _Holder()):
            self._launch(case, arguments)
        return holder.launch

    def _misfit(self, error: ArgumentError, names_fit: bool) -> Failure:
        advice = [str(error)]
        if self._signature and names_fit:
            # The rest of the message is for whoever owns the arrays, and the learner does not.
            fault = str(error).partition(". ")[0].removesuffix(".")
            advice = [f"{fault}. The arguments are fixed, so keep the starter's parameters."]
        advice += [f"{self._signature}\n"] if self._signature else []
        return Failure("launch", "its parameters do not fit the exercise", None, advice)

    def _about_dimensions(self, case: Case) -> list[str]:
        launched, first = len(case.global_size), next(iter(case.size))
        if case.follows_kernel and self._dimensions == 1:
            return [f"It uses only dimension 0, so the launch was one row, as long as {first}."]
        if launched == 1 and self._dimensions == 2:
            return ["It asks about dimension 1, but the launch has only dimension 0."]
        return []


class _Holder(Listener):
    launch: Launch | None = None

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        self.launch = launch
