"""Partial credit: how far an answer got, from 0 to 1."""

import math
from collections.abc import Mapping
from numbers import Real

from .._base.errors import ArgumentError
from .._base.words import did_you_mean, listed
from .grader import Verdict
from .outcomes import Failure

USUAL_CREDIT = {"build": 0.1, "check": 0.1, "result": 0.5, "budget": 0.3}
_DIGITS = 3


def credit_for(weights: Mapping[str, float] | None, budgeted: bool) -> dict[str, float]:
    """Each stage's share. A stage that the teacher leaves out earns nothing."""
    weights = USUAL_CREDIT if weights is None else weights
    for stage, weight in weights.items():
        if stage not in USUAL_CREDIT:
            raise ArgumentError(
                f"credit has no stage {stage!r}.{did_you_mean(str(stage), USUAL_CREDIT)} The "
                f"stages are {listed(USUAL_CREDIT)}."
            )
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise ArgumentError(f"The credit for {stage} is a number from 0 up, not {weight!r}.")
    kept = {stage: weight for stage, weight in weights.items() if budgeted or stage != "budget"}
    if not (total := sum(kept.values())):
        raise ArgumentError("credit gives nothing to any stage that this exercise has.")
    return {stage: float(kept.get(stage, 0) / total) for stage in USUAL_CREDIT}


def earned(verdict: Verdict, credit: Mapping[str, float]) -> float:
    """The check and the result count size by size. A size with a bug has no right result."""
    failures = verdict.failures
    if not failures:
        return 1.0
    wrong = [failure for failure in failures if failure.stage != "budget"]
    if failures[0].stage == "build" or (len(wrong) == verdict.sizes and all(map(_is_idle, wrong))):
        return 0.0
    tried = verdict.sizes - verdict.untried
    clean = tried - sum(failure.stage != "result" for failure in wrong)
    right = tried - len(wrong)
    return credit["build"] + (credit["check"] * clean + credit["result"] * right) / verdict.sizes


def beyond_starter(answer: float, starter: float) -> float:
    """The score of an answer that fails: what the starter earns by itself does not count."""
    if answer <= starter + 1e-9:
        return 0.0
    return min(round((answer - starter) / (1 - starter), _DIGITS), 1 - 10**-_DIGITS)


def _is_idle(failure: Failure) -> bool:
    return failure.mismatch is not None and bool(failure.mismatch.unwritten.all())
