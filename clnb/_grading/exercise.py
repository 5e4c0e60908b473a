"""`clnb.Exercise`: a task with a grader."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from .._base.display import Shown
from .._base.errors import ArgumentError, BuildError
from .._base.words import listed
from .._launch.kernels import Kernel, Program
from . import handout, scoring
from .budget import Budget
from .cases import Case, Cases, Recipe, Size, awkward_sizes, named_size, size_names
from .function_answer import FunctionAnswer
from .grader import Answer, Verdict, judge
from .kernel_answer import KernelAnswer, kernel_in
from .outcomes import Failure, Hint, Mark, Passed
from .python_code import function_in
from .results import require_a_task
from .rules import Rules

Given = Kernel | Program | Callable[..., Any] | str | os.PathLike[str] | None


class Exercise(Shown):
    """A task with a grader. Display it to read the task, and `grade` an answer.

    `inputs(rng, n)` returns random arguments by parameter name. What follows `rng` names the size,
    x first. `reference` returns the expected outputs by name. It, and any setting that is given as
    a function, takes the sizes that it needs by name; `reference` can take the inputs too.
    `budget` is measured at the last of `sizes`.
    """

    def __init__(
        self,
        name: str,
        *,
        task: str,
        inputs: Callable[..., Mapping[str, Any]],
        reference: Callable[..., Mapping[str, Any]],
        starter: str = "",
        hints: Sequence[str] = (),
        budget: Mapping[str, Any] | None = None,
        sizes: Sequence[Size] | None = None,
        hidden_sizes: Sequence[Size] = (),
        local_size: Size | Callable[..., Size] | Literal["auto"] | None = "auto",
        global_size: Callable[..., Size] | None = None,
        defines: Mapping[str, Any] | Callable[..., Mapping[str, Any]] | None = None,
        tolerance: float = 1e-4,
        any_order: Sequence[str] = (),
        seconds: float = 3.0,
        credit: Mapping[str, float] | None = None,
        answer: Literal["kernel", "function"] = "kernel",
        on_host: Sequence[str] = (),
        device: str | None = None,
    ) -> None:
        starter = textwrap.dedent(starter).strip() + "\n" if starter.strip() else ""
        names = size_names(inputs)
        if isinstance(local_size, str) and local_size != "auto":
            raise ArgumentError(f'local_size takes numbers, None or "auto", not {local_size!r}.')
        if sizes is None:
            group = None if callable(local_size) else 64 if local_size == "auto" else local_size
            sizes = awkward_sizes(len(names), group)
        if not len(sizes):
            raise ArgumentError("sizes is empty, so every answer would pass.")
        shown = [named_size(names, size) for size in sizes]
        hidden = [named_size(names, size) for size in hidden_sizes]
        recipe = Recipe(
            inputs,
            reference,
            shown,
            hidden,
            local_size,
            global_size,
            defines or {},
            starter,
            answer == "kernel",
        )
        limits = Budget(budget or {}, shown[-1])
        shares = scoring.credit_for(credit, bool(limits))
        unordered, on_host = _several(any_order), _several(on_host)
        rules = Rules(answer, limits, shares, tolerance, unordered, on_host, seconds, device)
        self._set_up(recipe, rules, name, textwrap.dedent(task).strip(), starter, _several(hints))

    def _set_up(
        self, cases: Cases, rules: Rules, name: str, task: str, starter: str, hints: Sequence[str]
    ) -> None:
        self.name, self.task, self.starter, self.answer = name, task, starter, rules.answer
        self._cases, self._rules, self._hints = cases, rules, hints
        self._hints_given = 0
        self._variable = ""  # what a notebook calls it, for advice that can be pasted
        self._last_verdict: bool | None = None
        self._starter_earns: dict[int, float] = {}  # by seed

    def grade(self, answer: Given = None) -> Passed:
        """Raise AssertionError unless the answer, or its source text or file, solves the task."""
        __tracebackhide__ = True
        verdict = self._judge(answer, self._cases_for(0), "grade")
        self._last_verdict = not verdict.failures
        if verdict.failures:
            failure = verdict.failures[0]
            raise replace(failure, variable=self._variable, hints=self._hints).as_error()
        return self._passed(verdict)

    def mark(self, answer: Given = None, seed: int = 0) -> Mark:
        """Grade with partial credit. It never raises. Each `seed` gives other inputs."""
        try:
            cases = self._cases_for(seed)
            verdict = self._judge(answer, cases, "mark")
            if not verdict.failures:
                return Mark(1.0, self._passed(verdict))
            if score := scoring.earned(verdict, self._rules.credit):
                score = scoring.beyond_starter(score, self._starter_score(answer, cases, seed))
            return Mark(score, verdict.failures[0].for_reading())
        except Exception as error:
            problem = "it could not be marked, and the answer may not be the cause"
            advice = [f"{type(error).__name__}: {error}"]
            return Mark(0.0, Failure("error", problem, advice=advice, exercise=self.name))

    def hint(self) -> Hint:
        """The next hint. After the last comes the first again."""
        if not self._hints:
            return Hint(f"{self.name} has no hints.", 0, 0)
        index = self._hints_given % len(self._hints)
        self._hints_given += 1
        return Hint(self._hints[index], index + 1, len(self._hints))

    def run(self, answer: Given = None, **size: int) -> dict[str, Any]:
        """Run an answer once, ungraded, and return its arguments as they are afterwards.

        The size is the budget's unless it is named. The inputs are those of the size's example.
        """
        usual = self._cases.sizes[-1]
        if unknown := size.keys() - usual.keys():
            raise ArgumentError(f"{self.name} has no size {listed(unknown)}, only {listed(usual)}.")
        case = self._cases.example(named_size(list(usual), [*{**usual, **size}.values()]))
        return self._answer(answer, "run", self._rules.device, {}).run(case)

    def handout(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `Exercise.load`, without the reference and the hidden sizes."""
        self._cases_for(0)
        texts = {"name": self.name, "task": self.task, "starter": self.starter}
        handout.write(path, texts | {"hints": self._hints}, self._cases, self._rules)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Exercise:
        """The exercise in a file that `handout` wrote."""
        texts, cases, rules = handout.read(path)
        exercise = cls.__new__(cls)
        exercise._set_up(cases, rules, **texts)
        return exercise

    def _cases_for(self, seed: int) -> list[Case]:
        cases = self._cases.for_grading(seed)
        require_a_task(self.name, self._rules, cases)
        return cases

    def _passed(self, verdict: Verdict) -> Passed:
        return Passed(self.name, verdict.sizes, bool(self._rules.budget.goal))

    def _judge(self, given: Given, cases: Sequence[Case], method: str) -> Verdict:
        try:
            answer = self._answer(given, method, self._rules.device, {})
        except BuildError as error:
            verdict = Verdict(1, [Failure.of_build(error)])
        except ArgumentError as error:
            problem = f"there is no {self.answer} to grade"
            verdict = Verdict(1, [Failure("build", problem, advice=[str(error)])])
        else:
            verdict = judge(answer, self._rules, cases, every_size=method == "mark")
            if verdict.failures:
                first = verdict.failures[0]
                verdict.failures[0] = answer.explained(first, debugger=method == "grade")
        verdict.failures = [replace(failure, exercise=self.name) for failure in verdict.failures]
        return verdict

    def _answer(
        self, given: Given, method: str, device: str | None, namespace: Mapping[str, Any]
    ) -> Answer:
        call = f"{self._variable}.{method}({self.name})"
        if self.answer == "function":
            function = function_in(given, self.name, call, namespace)
            return FunctionAnswer(function, self.name, self._rules)
        head = re.search(rf"\w*kernel\s+void\s+{re.escape(self.name)}\s*\([^)]*\)", self.starter)
        kernel = kernel_in(given, self.name, device, call)
        return KernelAnswer(kernel, self._rules, head[0] if head else "")

    def _starter_score(self, given: Given, cases: Sequence[Case], seed: int) -> float:
        if seed in self._starter_earns:
            return self._starter_earns[seed]
        try:
            # A starter in Python uses the kernels and the modules of the learner's notebook.
            namespace = getattr(given, "__globals__", {})
            starter = self._answer(self.starter, "mark", "simulator", namespace)
        except (BuildError, ArgumentError):
            score = 0.0
        else:
            verdict = judge(starter, self._rules, cases, every_size=True)
            score = scoring.earned(verdict, self._rules.credit)
        if self.answer == "kernel":
            self._starter_earns[seed] = score
        return score


def cases_of(exercise: Exercise) -> Cases:
    return exercise._cases


def rules_of(exercise: Exercise) -> Rules:
    return exercise._rules


def last_verdict(exercise: Exercise) -> bool | None:
    """Whether the latest `grade` in this process passed, if there was one."""
    return exercise._last_verdict


def call_it(exercise: Exercise, variable: str) -> None:
    """Say what a notebook calls an exercise, for advice that can be pasted."""
    exercise._variable = variable


def _several(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)
