"""Whether an answer left the right values, and if not, what to say."""

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from .._base.errors import ArgumentError
from .._base.words import listed
from .._debug.comparing import magnitude, unlike
from .cases import Case
from .compare import Mismatch, bits, parts
from .outcomes import Failed, Failure
from .rules import Rules

_OTHER_NANS = (
    " NaN also comes from 0 / 0, 0 * infinity, infinity - infinity, or the root of a negative."
)


class ResultComparison:
    def __init__(self, rules: Rules, cases: Sequence[Case]) -> None:
        self._rules = rules
        self._floors: dict[str, float] = {}  # the `magnitude` of all of an output's floats
        shown = [case for case in cases if not case.hidden]  # so that a handout agrees
        for name in shown[0].expected:
            arrays = [part for case in shown for part in parts(case.expected[name]).values()]
            floats = [array for array in arrays if array.dtype.kind == "f"]
            self._floors[name] = max(map(magnitude, floats), default=0)

    def first_mismatch(
        self, case: Case, results: Mapping[str, Any], junk: Mapping[str, Any]
    ) -> Mismatch | None:
        """`junk` has what the outputs were filled with. An output that is missing is left out."""
        for name in [name for name in case.expected if name in results]:
            expected, actual, poison = case.expected[name], results[name], junk.get(name)
            in_order = name not in self._rules.any_order
            if not in_order:
                order = np.argsort(actual, axis=None)
                expected, actual = np.sort(expected, axis=None), actual.ravel()[order]
                poison = None if poison is None else poison.ravel()[order]
            for field, got in parts(actual).items():
                right = parts(expected)[field]
                if (wrong := unlike(got, right, self._rules.tolerance, self._floors[name])).any():
                    is_junk = poison is not None and bits(got) == bits(parts(poison)[field])
                    return Mismatch(name, field, right, got, wrong, wrong & is_junk, in_order)
        return None


def require_same_inputs(case: Case, arguments: Mapping[str, Any], cure: str) -> None:
    """`cure` has {} for the name of the input that was changed."""
    for name, value in case.inputs.items():
        readonly = isinstance(value, np.ndarray) and name in arguments and name not in case.expected
        if readonly and value.tobytes() != np.asarray(arguments[name]).tobytes():
            advice = [f"Only {listed(case.expected)} may change. {cure.format(name)}"]
            raise Failed(Failure("result", f"it changes its input {name}", case, advice))


def wrong_values(case: Case, found: Mismatch, place: str, advice: Sequence[str] = ()) -> Failure:
    """`place` names the first wrong value, in the answer's language."""
    count, total, first = int(found.wrong.sum()), found.wrong.size, found.first
    verb = "is" if count == 1 else "are"
    advice = list(advice)
    if total > 1:
        advice.append(f"{count:,} of the {total:,} values {verb} wrong.")
    if scalars := [f"{k} = {v}" for k, v in case.inputs.items() if isinstance(v, Number | tuple)]:
        advice.append(f"It was given {listed(scalars)}.")
    if not found.in_order:
        problem = f"{found.name} does not hold the right values"
        advice.append("Their order is free, so both sides are shown sorted.")
    else:
        problem = f"{place} is {'never written' if found.unwritten[first] else 'wrong'}"
    return Failure("result", problem, case, advice, found)


def junk_advice(found: Mismatch) -> list[str]:
    """For an output that started as junk, and has some in what was written to it."""
    written = found.actual[found.wrong & ~found.unwritten]
    floats = written.dtype.kind == "f"
    if not (np.isnan(written) if floats else (written >> 16) == 0x5A5A).any():
        return []
    junk = f"The grader puts junk in {found.name} first, so set an element before you add to it."
    return [junk + _OTHER_NANS if floats else junk]


def require_a_task(name: str, rules: Rules, cases: Sequence[Case]) -> None:
    """Catch the teacher's slips that would let a wrong answer pass."""
    outputs = cases[0].expected
    if unknown := [one for one in rules.any_order if one not in outputs]:
        raise ArgumentError(f"any_order names {listed(unknown)}, but the reference does not.")
    if unknown := [one for one in rules.on_host if one not in {**cases[0].inputs, **outputs}]:
        raise ArgumentError(f"on_host names {listed(unknown)}, but the inputs do not.")
    comparison = ResultComparison(rules, cases)
    if not any(
        comparison.first_mismatch(case, case.inputs, {})
        or any(right.size for one, right in case.expected.items() if one not in case.inputs)
        for case in cases
    ):
        raise ArgumentError(
            f"The reference of {name} leaves {listed(outputs)} unchanged or empty, so a "
            "kernel that does nothing would pass."
        )
