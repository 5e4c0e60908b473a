"""Take an answer through its cases, and through the budget if it gets that far."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .cases import Case
from .outcomes import Failed, Failure
from .results import ResultComparison
from .rules import Rules

_HIDDEN = (
    "It is right at every size that the task lists. Look for a number in your answer that should "
    "depend on the size."
)


class Answer(ABC):
    """A kernel or a function, ready to run."""

    @abstractmethod
    def attempt(self, case: Case, comparison: ResultComparison) -> Failure | None:
        """Check it on the simulator, run it on the device, and compare. May raise `Failed`."""

    @abstractmethod
    def over_budget(self, case: Case) -> Failure | None: ...

    @abstractmethod
    def run(self, case: Case) -> dict[str, Any]:
        """Run it with no grading. Gives the inputs and the outputs, by name."""

    def explained(self, failure: Failure, debugger: bool) -> Failure:
        """With the help that costs another run. `debugger` asks for a line that opens it."""
        return failure


@dataclass
class Verdict:
    sizes: int
    failures: list[Failure] = field(default_factory=list)  # the most useful to hear of is first
    untried: int = 0  # sizes that were not tried to their end, and did not fail either


def judge(answer: Answer, rules: Rules, cases: Sequence[Case], *, every_size: bool) -> Verdict:
    """Unless `every_size` is asked for, the first wrong result ends it."""
    verdict = Verdict(len({_key(case) for case in cases}))
    comparison = ResultComparison(rules, cases)
    failed: dict[tuple[int, ...], Failure] = {}
    for place, case in enumerate(cases):
        if _key(case) in failed and not failed[_key(case)].unchecked:
            continue
        try:
            failure = answer.attempt(case, comparison)
        except Failed as ended:
            failure = ended.failure
        if failure:
            failed[_key(case)] = _without_secrets(failure) if case.hidden else failure
            goes_on = every_size and failure.repeatable and failure.case is not None
            if not (goes_on or failure.unchecked):
                verdict.untried = len({*map(_key, cases[place:])} - failed.keys())
                break
    # A wrong result at a later size is more use to hear of than a gap in this one's check.
    verdict.failures = sorted(failed.values(), key=lambda failure: failure.unchecked)
    if not failed and rules.budget:
        budgeted = next(case for case in cases if case.size == rules.budget.size)
        verdict.failures += filter(None, [answer.over_budget(budgeted)])
    return verdict


def _key(case: Case) -> tuple[int, ...]:
    return tuple(case.size.values())


def _without_secrets(failure: Failure) -> Failure:
    problem = "its result is wrong" if failure.stage == "result" else failure.problem
    return Failure(
        failure.stage, f"at a hidden size, {problem}", advice=[_HIDDEN], unchecked=failure.unchecked
    )
