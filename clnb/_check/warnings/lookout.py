"""Watches one run for all the families of warnings, and tells each warning once."""

from collections.abc import Iterator

from ..._launch.launch import Launch
from ..._simulator.events import Observer
from ..finding import Finding
from . import (
    below_zero,
    conversions,
    division,
    float_range,
    launch_shape,
    nan,
    overflow,
    pointers,
    xor,
)
from .run import Reached, Run

# After these, some values are garbage, and what comes of them is only a consequence.
_SPOILING = {"out-of-bounds", "uninitialized", "barrier-divergence", "race"}


class Lookout:
    def __init__(self, launch: Launch) -> None:
        self.reached = Reached()
        self._division, self._casts = division.DivisionWatch(), pointers.CastWatch()
        self._overflow, self._below_zero = overflow.OverflowWatch(), below_zero.BelowZeroWatch()
        self._range = float_range.RangeWatch()
        self.observers: list[Observer] = [self.reached, self._division, self._casts]
        self.observers += [self._overflow, self._below_zero, self._range]
        suspect = launch_shape.unreversed_arguments(launch)
        self._coverage = launch_shape.Coverage() if suspect else None
        self.observers += filter(None, [self._coverage])

    def warnings(self, run: Run, findings: list[Finding]) -> list[Finding]:
        once: dict[object, Finding] = {}
        for warning in self._all(run, {finding.kind for finding in findings}):
            once.setdefault(sameness(warning), warning)
        return sorted(once.values(), key=lambda warning: (warning.file or "", warning.line or 0))

    def _all(self, run: Run, bugs: set[str]) -> Iterator[Finding]:
        yield from launch_shape.unsuited_shapes(run, self._coverage)
        yield from conversions.changed_arguments(run)
        yield from pointers.pointer_sizes(run)
        yield from pointers.floats_as_integers(run, self._casts)
        yield from division.dropped_fractions(run, self._division)
        yield from xor.xor_as_power(run)
        if "uninitialized" not in bugs:  # these may be what caused an overrun
            yield from overflow.overflows(run, self._overflow)
            yield from below_zero.huge_numbers(run, self._below_zero)
            if "undefined" not in bugs:  # a constant that does not fit is a bug
                yield from float_range.unfit_floats(run, self._range)
        if not bugs & _SPOILING:
            yield from division.by_zero(run, self._division)
            yield from nan.not_finite_outputs(run)


def sameness(warning: Finding) -> object:
    """Equal for two warnings of which one is enough."""
    # Several parameters share a line, and the cure of a conversion names its own.
    return (
        warning.kernel,
        warning.kind,
        warning.place,
        warning.kind == "conversion" and warning.cure,
    )
