"""`clnb.Exercise`: a task with a grader."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._base.display import Shown
from .._base.errors import ArgumentError, BuildError
from .._base.words import listed
from .._building.headers import read_source_file
from .._launch.kernels import Kernel, Program, build
from .budget import Budget
from .cases import Case, Recipe, Size, awkward_sizes, named_size, size_names
from .compare import magnitude, mismatch
from .grader import Grader, arguments_for, launch
from .outcomes import Failure, Hint, Passed

Answer = Kernel | Program | str | os.PathLike[str]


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
        local_size: Size | Callable[..., Size] | None = 64,
        global_size: Callable[..., Size] | None = None,
        defines: Mapping[str, Any] | Callable[..., Mapping[str, Any]] | None = None,
        tolerance: float = 1e-4,
        any_order: Sequence[str] = (),
        seconds: float = 3.0,
    ) -> None:
        self.name = name
        self.task = textwrap.dedent(task).strip()
        self.starter = textwrap.dedent(starter).strip() + "\n" if starter.strip() else ""
        self._hints = _several(hints)
        self._hints_given = 0
        self._variable = ""  # what a notebook calls it, for advice that can be pasted
        names = size_names(inputs)
        if sizes is None:
            sizes = awkward_sizes(len(names), None if callable(local_size) else local_size)
        if not len(sizes):
            raise ArgumentError("sizes is empty, so every answer would pass.")
        if not 0 <= tolerance < 1:
            raise ArgumentError(f"tolerance is a fraction from 0 to below 1, not {tolerance}.")
        if not seconds > 0:
            raise ArgumentError(f"seconds must be above 0, not {seconds}.")
        named = [named_size(names, size) for size in sizes]
        self._recipe = Recipe(
            inputs, reference, named, local_size, global_size, defines or {}, self.starter
        )
        limits = Budget(budget or {}, named[-1])
        head = re.search(rf"\w*kernel\s+void\s+{re.escape(name)}\s*\([^)]*\)", self.starter)
        signature = head[0] if head else ""
        self._grader = Grader(limits, tolerance, _several(any_order), seconds, signature)

    def grade(self, answer: Answer | None = None) -> Passed:
        """Raise AssertionError unless a kernel, program, source text or file solves the task."""
        __tracebackhide__ = True
        if failure := self._failure(answer):
            ours = replace(failure, exercise=self.name, variable=self._variable, hints=self._hints)
            raise ours.as_error()
        return Passed(self.name, len(self._recipe.sizes), bool(self._grader.budget.goal))

    def hint(self) -> Hint:
        """The next hint. After the last comes the first again."""
        if not self._hints:
            return Hint(f"{self.name} has no hints.", 0, 0)
        index = self._hints_given % len(self._hints)
        self._hints_given += 1
        return Hint(self._hints[index], index + 1, len(self._hints))

    def run(self, answer: Answer | None = None, **size: int) -> dict[str, Any]:
        """Launch an answer once, ungraded, and return its arguments as they are afterwards.

        The size is the budget's unless it is named. The inputs are those that a failure shows.
        """
        usual = self._recipe.sizes[-1]
        if unknown := size.keys() - usual.keys():
            raise ArgumentError(f"{self.name} has no size {listed(unknown)}, only {listed(usual)}.")
        case = self._recipe.example(named_size(list(usual), [*{**usual, **size}.values()]))
        kernel = self._kernel(answer, "run")
        arguments = arguments_for(kernel, case)
        launch(kernel, case, arguments, None)
        return arguments

    def _failure(self, answer: Answer | None) -> Failure | None:
        recipe, sizes = self._recipe, self._recipe.smallest_first()
        examples = [recipe.example(size) for size in sizes]
        self._require_a_task(examples)
        try:
            kernel = self._kernel(answer, "grade")
        except BuildError as error:
            return Failure("it does not build", advice=[str(error)])
        except ArgumentError as error:
            return Failure("there is no kernel to grade", advice=[str(error)])
        failure = self._grader.first_failure(kernel, [recipe.fresh(size) for size in sizes])
        if failure and failure.repeatable:
            # On the fixed examples, the numbers stay put from one try to the next.
            return self._grader.first_failure(kernel, examples) or failure
        return failure

    def _kernel(self, answer: Answer | None, method: str) -> Kernel:
        if isinstance(answer, os.PathLike) or (isinstance(answer, str) and answer.endswith(".cl")):
            path = Path(answer)
            answer = build(read_source_file(path), include_dirs=[path.parent])
        if isinstance(answer, str):
            answer = build(answer)
        if isinstance(answer, Program):
            kernels = answer.kernels
            if self.name not in kernels and len(kernels) != 1:
                raise ArgumentError(f"The source has no kernel named {self.name}.")
            return kernels.get(self.name) or next(iter(kernels.values()))
        if not isinstance(answer, Kernel):
            getattr(answer, "program", None)  # what a failed build leaves raises BuildError here
            instead = "" if answer is None else f", not this {type(answer).__name__}"
            raise ArgumentError(
                f"Pass the kernel that your %%cl cell defines{instead}: "
                f"{self._variable}.{method}({self.name})"
            )
        return answer

    def _require_a_task(self, cases: Sequence[Case]) -> None:
        """Catch the teacher's slips that would let a wrong answer pass."""
        outputs = cases[0].expected
        if unknown := [name for name in self._grader.any_order if name not in outputs]:
            raise ArgumentError(f"any_order names {listed(unknown)}, but the reference does not.")
        if not any(
            mismatch(
                name,
                right,
                case.inputs[name],
                None,
                tolerance=self._grader.tolerance,
                floor=magnitude([right]),
                in_order=name not in self._grader.any_order,
            )
            if name in case.inputs
            else right.size
            for case in cases
            for name, right in case.expected.items()
        ):
            raise ArgumentError(
                f"The reference of {self.name} leaves {listed(outputs)} unchanged or empty, so a "
                "kernel that does nothing would pass."
            )


def recipe_of(exercise: Exercise) -> Recipe:
    return exercise._recipe


def grader_of(exercise: Exercise) -> Grader:
    return exercise._grader


def call_it(exercise: Exercise, variable: str) -> None:
    """Say what a notebook calls an exercise, for advice that can be pasted."""
    exercise._variable = variable


def _several(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)
