"""What grading hands back."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from .._base.display import Shown, announce
from .._base.errors import brief_traceback
from .._check.check import Report
from .cases import Case
from .compare import Mismatch


@dataclass(frozen=True, repr=False)
class Passed(Shown):
    exercise: str
    sizes: int
    budgeted: bool


@dataclass(frozen=True, repr=False)
class Hint(Shown):
    """`number` counts from 1. It is 0 if the exercise has no hints."""

    text: str
    number: int
    count: int


@dataclass(frozen=True, repr=False)
class Failure(Shown):
    """Why an answer does not pass. `problem` is a clause, and `advice` is whole sentences."""

    problem: str
    case: Case | None = None
    advice: Sequence[str] = ()
    mismatch: Mismatch | None = None
    report: Report | None = None
    repeatable: bool = True  # whether it is worth running the answer again
    to_trace: str = ""  # the kernel's name, if a trace would show more than the advice does
    debug: str = ""  # the Python that opens the debugger. A report's findings have their own
    exercise: str = ""
    variable: str = ""  # what a notebook calls the exercise, if that is known
    hints: Sequence[str] = ()

    @property
    def headline(self) -> str:
        where = f" for {self.case.label}" if self.case else ""
        return f"{self.exercise} fails{where}: {self.problem}."

    def as_error(self) -> AssertionError:
        """A plain AssertionError with the whole text. A notebook shows the rich form instead."""
        error = AssertionError(repr(self))
        # IPython asks twice, the second time for its history.
        vars(error)["_render_traceback_"] = functools.cache(lambda: self._render(error))
        return error

    def _render(self, error: AssertionError) -> list[str]:
        announce(self)
        return brief_traceback(error, "Not yet. The reason is above.")
