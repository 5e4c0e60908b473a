"""An answer that is a Python function, which makes its own launches."""

import functools
import inspect
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import ArgumentError
from .._base.words import listed
from .._launch.execution import queue_of
from .._launch.launch import Launch
from .._launch.listeners import hearing_marks, unobserved
from .._memory.device_array import array
from .._memory.events import Event
from .._memory.queues import finish_all
from .activity import Activity
from .cases import Case, copies
from .compare import junk_outputs
from .examiner import Examiner
from .grader import Answer
from .outcomes import Failed, Failure
from .python_code import TooManyLines, described, last_line, lines_limited, traced_by
from .results import ResultComparison, junk_advice, require_same_inputs, wrong_values
from .rules import Rules

_MOST_LAUNCHES = 1000  # in one call, if the budget does not say
_LEAST_CUT_OFF = 100


class _Watcher(Examiner):
    """Counts what a call does, and ends it at the first launch that is at fault."""

    def __init__(self, rules: Rules, case: Case, traces: bool = False) -> None:
        super().__init__(case, rules.seconds, launch_is_given=False)
        self._budget, self._traces = rules.budget, traces
        # An answer that is only a little over the budget should hear that its result is right.
        allowed = rules.budget.of_calls.get("launches")
        self._most = _MOST_LAUNCHES if allowed is None else max(4 * allowed, _LEAST_CUT_OFF)
        self.activity = Activity()
        self._launching = False

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        arrays = [(one.label, a.written) for a in launch.arguments for one in a.allocations]
        reads, writes = [label for label, _ in arrays], [label for label, out in arrays if out]
        self.activity.add("launch", queue_of(launch), reads, writes)
        if (count := len(self.activity.launches)) > self._most:
            problem = f"it does not finish within {self._most:,} launches"
            advice = "Check that its loop ends, and how many launches each pass makes."
            raise _at_line(Failure("check", problem, self._case, repeatable=False), advice)
        which = f"That is launch {count:,}, of {launch.kernel.name}."
        with traced_by(None):  # or every call that the simulator makes would be looked at
            over = self._traces and self._budget.failure_of_launch(launch, self._case)
            self._launching = True
            try:
                super().on_launch(launch, proceed)
            except Failed as ended:
                raise _at_line(ended.failure, which) from None
            finally:
                self._launching = False
        if over:
            raise _at_line(over, which)

    def on_event(self, event: Event) -> None:
        if event.kind == "download":
            self.activity.bytes_read_back += event.bytes
        if not self._launching:  # or it is a part of the launch, which the grader makes wait
            writes = [] if event.kind == "download" else [event.label]
            self.activity.add(event.kind, event.queue, [event.label], writes)

    def on_mark(self, queue: int) -> Callable[[], None]:
        finish_all()  # a queued transfer is heard of only when it ends
        return functools.partial(self.activity.wait_for, self.activity.work_in(queue))


def _at_line(failure: Failure, advice: str) -> Failed:
    return Failed(failure.advising(advice, *last_line(traceback.extract_stack())))


class FunctionAnswer(Answer):
    def __init__(self, function: Callable[..., Any], name: str, rules: Rules) -> None:
        self._function, self._name, self._rules = function, name, rules

    def run(self, case: Case) -> dict[str, Any]:
        arguments = self._arguments(case, junk_outputs(case, {}))
        outputs = _outputs(case, arguments, self._function(**arguments))
        return {**copies(case.inputs), **outputs}

    def attempt(self, case: Case, comparison: ResultComparison) -> Failure | None:
        watcher, junk = _Watcher(self._rules, case), junk_outputs(case, {})
        arguments, outputs = self._watched(case, junk, watcher)
        if not watcher.activity.launches and any(a.size > 1 for a in case.expected.values()):
            advice = ["The work must be done on the device, so call a kernel."]
            return Failure("launch", "it launches no kernel", case, advice)
        with unobserved():
            require_same_inputs(case, arguments, "Work on a copy of {}.")
        junk = {n: j for n, j in junk.items() if n in arguments and j.dtype == outputs[n].dtype}
        if found := comparison.first_mismatch(case, outputs, junk):
            index = f"[{', '.join(map(str, found.first))}]"
            extra = junk_advice(found) if found.name in junk else []
            return wrong_values(case, found, f"{found.name}{index}{found.field}", extra)
        return watcher.gap()

    def over_budget(self, case: Case) -> Failure | None:
        budget = self._rules.budget
        watcher = _Watcher(self._rules, case, traces=bool(budget.limits))
        try:
            self._watched(case, junk_outputs(case, {}), watcher)
        except Failed as ended:
            return replace(ended.failure, to_trace=ended.failure.to_trace and self._name)
        return budget.failure_of_call(watcher.activity, case)

    def _watched(
        self, case: Case, junk: Mapping[str, np.ndarray], watcher: _Watcher
    ) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The arguments and the outputs of one call. Raises `Failed` if there are none."""
        with unobserved():
            try:
                arguments = self._arguments(case, junk)
            except ArgumentError as error:
                problem = "its parameters do not fit the exercise"
                raise Failed(Failure("launch", problem, None, [str(error)])) from None
            try:
                with watcher.watching(), hearing_marks(watcher.on_mark), lines_limited():
                    returned = self._function(**arguments)
            except (Exception, SystemExit, TooManyLines) as error:
                raise Failed(_raised(case, error)) from None
            try:
                return arguments, _outputs(case, arguments, returned)
            except ArgumentError as error:
                problem = "it does not return its result"
                raise Failed(Failure("launch", problem, case, [str(error)])) from None

    def _arguments(self, case: Case, junk: Mapping[str, np.ndarray]) -> dict[str, Any]:
        known = {**case.size, **junk, **case.inputs}
        parameters = inspect.signature(self._function).parameters.values()
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        if extra := [p.name for p in named if p.name not in known and p.default is p.empty]:
            raise ArgumentError(
                f"{self._name} takes {listed(extra)}, but the exercise has only {listed(known)}. "
                "Arguments go by name, so keep the starter's parameters."
            )
        given = copies({p.name: known[p.name] for p in named if p.name in known})
        return {
            name: array(value)
            if isinstance(value, np.ndarray) and name not in self._rules.on_host
            else value
            for name, value in given.items()
        }


def _raised(case: Case, error: BaseException) -> Failure:
    if isinstance(error, TooManyLines):
        return Failure("check", "it does not finish", case, described(error), repeatable=False)
    return Failure("launch", f"it raises {type(error).__name__}", case, described(error))


def _outputs(case: Case, arguments: Mapping[str, Any], returned: Any) -> dict[str, np.ndarray]:
    """What was returned. An output that was not is looked for in the arguments."""
    names = list(case.expected)
    if returned is not None and not isinstance(returned, Mapping):
        if len(names) > 1:
            raise ArgumentError(f"Return a dict with the keys {listed(map(repr, names))}.")
        returned = {names[0]: returned}
    known = {**arguments, **(returned or {})}
    if missing := [name for name in names if name not in known]:
        raise ArgumentError(f"It does not return {listed(missing)}. End it with a return line.")
    return {name: _like(name, known[name], case.expected[name]) for name in names}


def _like(name: str, value: Any, expected: np.ndarray) -> np.ndarray:
    try:
        got = np.atleast_1d(np.asarray(value))
    except ValueError:  # a list whose rows differ in length
        got = np.array([None])
    kinds = {"f": "f", "V": "V"}.get(expected.dtype.kind, "iub")
    if got.dtype.kind not in kinds or got.dtype.names != expected.dtype.names:
        wanted = {"f": "floats", "V": f"the fields {expected.dtype.names}"}.get(kinds, "integers")
        has = f"a {type(value).__name__}" if got.dtype == object else str(got.dtype)
        raise ArgumentError(f"{name} should hold {wanted}, but it is {has}.")
    if got.shape != expected.shape:
        raise ArgumentError(f"{name} should have the shape {expected.shape}, not {got.shape}.")
    return got
