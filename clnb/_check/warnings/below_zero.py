"""Negative numbers that become huge unsigned ones, and are then used as they are.

To go below zero is harmless in itself: `i - 1 + n` and `int j = i - 1` are right for any `i`.
"""

import functools
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..._clang import ir
from ..._clang.ir_types import IntType
from ..._clang.mangling import demangle
from ..._simulator.events import Access, Observer, Setting
from ..._simulator.flow import Flow, Site
from ..._simulator.lanes import Batch, Lanes
from ..._simulator.values import UNSIGNED, Array, Value, split
from ..dataflow import Dataflow, Operand, builtin, dataflow_of, operands
from ..finding import Finding
from ..float_constants import NAMES
from .overflow import FUNCTIONS, SIGNS, is_cast, is_unsigned_arithmetic
from .run import Case, Run
from .uses import ARITHMETIC, is_signed, kinds_at, onward, wraps_on_purpose

_ORDERS = {"ult": "<", "ule": "<=", "ugt": ">", "uge": ">="}
_OPERATORS = {**_ORDERS, "udiv": "/", "urem": "%"}
_CARRIERS = (*ARITHMETIC, "phi", "select")


@dataclass
class Plan:
    """A use is an instruction, and the place of the operand that it reads as unsigned."""

    # With whether each operand is signed.
    sources: dict[Site, tuple[bool, ...]] = field(default_factory=dict)
    # The sources that lead to each. None stands for a signed value, which C converts unasked.
    uses: dict[Site, list[tuple[int, Site | None]]] = field(default_factory=dict)


@functools.lru_cache(32)
def _plan(flow: Flow) -> Plan:
    data, plan = dataflow_of(flow), Plan()
    for site in flow.sites:
        made = site.instruction
        if _operator(site) and isinstance(made.operands[0].type, IntType):
            for place, operand in enumerate(operands(site)):
                if is_signed(data, operand) and data.maker(operand):
                    plan.uses.setdefault(site, []).append((place, None))
        if not is_unsigned_arithmetic(site):
            continue
        uses = [use for use in onward(data, site, _CARRIERS) if _reads_as_unsigned(data, use)]
        signs = tuple(is_signed(data, one) for one in operands(site)) if uses else ()
        for use in uses if made.opcode == "sub" or any(signs) else ():
            for place, operand in enumerate(operands(use)):
                if isinstance(operand[1].type, IntType) and site in data.feeding([operand]):
                    plan.sources[site] = signs
                    plan.uses.setdefault(use, []).append((place, site))
    return plan


def _operator(site: Site) -> str:
    made = site.instruction
    return _OPERATORS.get(made.flags[-1] if made.opcode == "icmp" else made.opcode, "")


def _reads_as_unsigned(data: Dataflow, use: Site) -> bool:
    made = use.instruction
    if made.opcode == "store":
        return "unsigned" in kinds_at(data, use)
    if builtin(use) in ("abs", "min", "max", "clamp") or builtin(use).startswith("convert_float"):
        return any(one.name[0] == "u" for one in demangle(made.callee or "").parameters or ())
    if made.opcode == "zext":
        return any(one.instruction.opcode != "getelementptr" for one in data.users(use))
    return made.opcode == "uitofp" or bool(_operator(use))


def _watched(flow: Flow) -> set[Site]:
    return {*_plan(flow).sources, *_plan(flow).uses}


class BelowZeroWatch(Observer):
    result_sites = staticmethod(_watched)
    spaces = ("global",)

    def __init__(self) -> None:
        self.cases: dict[tuple[Site, int, Site | None], tuple[Case, Case | None]] = {}
        # For each lane: whether a source's last result was below zero, and its two operands.
        self._last: dict[Batch, dict[Site, Array]] = {}

    def start(self, setting: Setting) -> None:
        self._plan = _plan(setting.flow)

    def start_batch(self, batch: Batch) -> None:
        self._last[batch] = {}

    def end_batch(self, batch: Batch) -> None:
        del self._last[batch]

    def access(self, event: Access) -> None:
        if event.site in self._plan.uses:
            self._use(event.site, event.lanes, [event.raw_values], event.raw_values)

    def result(self, site: Site, lanes: Lanes, operands: list[Value], value: Value) -> None:
        if site in self._plan.uses:
            self._use(site, lanes, [split(one)[0] for one in operands], split(value)[0])
        elif site in self._plan.sources:
            self._source(site, lanes, [split(one)[0] for one in operands], split(value)[0])

    def _source(self, site: Site, lanes: Lanes, given: list[Value], value: Value) -> None:
        last = self._last[lanes.batch]
        if site not in last and not _has_negative(value):
            return
        signs = zip(given, self._plan.sources[site], strict=True)
        a, b = (x if signed else x.view(UNSIGNED[x.itemsize]) for x, signed in signs)
        below = FUNCTIONS[site.instruction.opcode](np.float64(a), np.float64(b)) < 0
        if site not in last:
            last[site] = np.zeros((3, lanes.batch.size), np.int64)
        for row, values in zip(last[site], (below, a, b), strict=True):
            row[lanes.index] = values.astype(np.int64)

    def _use(self, site: Site, lanes: Lanes, given: list[Value], value: Value) -> None:
        last = self._last[lanes.batch]
        for place, source in self._plan.uses[site]:
            if (site, place, source) in self.cases or (source and source not in last):
                continue
            if not _has_negative(given[place]):
                continue
            below, *parts = lanes.of(last[source]) if source else [True]
            huge = (given[place] < 0) & (below != 0)
            if site.instruction.opcode == "urem":  # a power of two divides 2**32 too
                huge = huge & (given[1] & given[1] - 1 != 0)
            elif site.instruction.opcode == "icmp":  # two negative numbers keep their order
                huge = huge & (given[1 - place] >= 0)
            if np.any(huge):
                start = Case.first(huge, source, lanes, parts, given[place]) if source else None
                self.cases[site, place, source] = Case.first(huge, site, lanes, given, value), start


def _has_negative(value: Value) -> bool:
    return bool((value.min() if value.ndim else value) < 0)


def huge_numbers(run: Run, watch: BelowZeroWatch) -> Iterator[Finding]:
    data = run.evidence.data
    wrapped = {(site, place) for site, place, source in watch.cases if source}
    for (site, place, source), (use, start) in watch.cases.items():
        if site.instruction.opcode == "icmp" and _is_range_test(data, site, place, bool(source)):
            continue
        if wraps_on_purpose(data, source or site):
            continue
        if start and not is_cast(run, start.site):
            yield _went_below(run, start, use)
        elif not start and (site, place) not in wrapped and _is_converted_unasked(run, site, place):
            yield _converted(run, use, place)


def _is_range_test(data: Dataflow, test: Site, place: int, unsigned: bool) -> bool:
    """`x - 1 < n` is false below zero too, and a test of the sign may stand beside any other."""
    tested = _unwidened(data, operands(test)[place])
    for one in data.sites:
        if one.instruction.opcode == "icmp" and _unwidened(data, operands(one)[0]) == tested:
            order, limit = one.instruction.flags[-1], operands(one)[1]
            fixed = isinstance(limit[1], ir.Number)
            if unsigned and order in _ORDERS and not _is_zero(limit):
                if order in ("ult", "uge") or not fixed:
                    return True
            elif order in ("sge", "slt", "sgt") and fixed:
                return True
    return False


def _unwidened(data: Dataflow, operand: Operand) -> Hashable:
    maker = data.maker(operand)
    widens = maker and maker.instruction.opcode == "sext"
    return data.expression(operands(maker)[0] if maker and widens else operand)


def _is_zero(operand: Operand) -> bool:
    return operand[1] == ir.Number(operand[1].type, 0)


def _is_converted_unasked(run: Run, site: Site, place: int) -> bool:
    sign = _operator(site)
    sides = [node.children[place] for node in run.operators_at(site, sign, f"{sign}=")]
    return bool(sides) and all(
        not side.bare.is_written_cast and "unsigned" not in side.bare.type for side in sides
    )


def _went_below(run: Run, start: Case, use: Case) -> Finding:
    opcode, (a, b) = start.site.instruction.opcode, map(int, start.operands)
    bits, sign = 8 * start.value.itemsize, SIGNS[opcode]
    sum_ = f"{a} - {-b}" if opcode == "add" and b < 0 else f"{a} {sign} {b}"
    true = FUNCTIONS[opcode](a, b)
    elsewhere = use.site.line != start.site.line
    where = f". That is then used on {run.evidence.where(use.site.line)}" if elsewhere else ""
    origin = " The work-item functions and sizeof give unsigned numbers." if bits == 64 else ""
    return run.warning(
        "wrap-around",
        start,
        f"{run.who(start)} works out {sum_} in unsigned numbers, which gives {true % (1 << bits)} "
        f"and not {true}{where}",
        f"Make the operands and the result int, or test which is larger first.{origin} If it "
        f"should wrap, cast the result to u{NAMES[bits]}.",
        related=use.site.line,
    )


def _converted(run: Run, use: Case, place: int) -> Finding:
    (a, b), negative = use.operands, int(use.operands[place])
    bits = 8 * a.itemsize
    result = (
        str(bool(use.value)).lower() if use.value.dtype == bool else int(use.value) % (1 << bits)
    )
    return run.warning(
        "wrap-around",
        use,
        f"for {run.who(use)}, {a} {_operator(use.site)} {b} is {result}: one side is unsigned, so "
        f"C first turns {negative} into {negative % (1 << bits)}",
        "Put (int) in front of the unsigned side, or keep it in an int.",
    )
