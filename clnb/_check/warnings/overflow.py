"""Integer arithmetic whose result is too large for its type."""

import functools
import operator
from collections.abc import Iterator

import numpy as np

from ..._clang import ir
from ..._clang.ir_types import IntType
from ..._clang.syntax import Node
from ..._simulator.events import Observer, Setting
from ..._simulator.flow import Flow, Site
from ..._simulator.lanes import Lanes
from ..._simulator.values import UNSIGNED, Value, split
from ..dataflow import Dataflow, dataflow_of, operands
from ..finding import Finding
from ..float_constants import NAMES
from .run import Case, Run
from .uses import ARITHMETIC, ends, is_signed, matters, wraps_on_purpose

SIGNS = {"add": "+", "sub": "-", "mul": "*"}
FUNCTIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_SPELLINGS = {"add": ("+", "+=", "++", "--"), "sub": ("-", "-="), "mul": ("*", "*=")}


def is_unsigned_arithmetic(site: Site) -> bool:
    """Clang marks a signed scalar's arithmetic with "nsw". It does not mark a vector's."""
    made = site.instruction
    return made.opcode in ARITHMETIC and isinstance(made.type, IntType) and "nsw" not in made.flags


@functools.lru_cache(32)
def _watched(flow: Flow) -> dict[Site, tuple[bool, ...]]:
    """With whether each operand is read as signed."""
    data, found = dataflow_of(flow), dict[Site, tuple[bool, ...]]()
    for site in flow.sites:
        made = site.instruction
        if not isinstance(made.type, IntType) or made.opcode not in (*ARITHMETIC, "trunc"):
            continue
        if made.opcode == "trunc":
            maker = data.maker(operands(site)[0])
            if made.type.bits in (8, 16) and maker and maker.instruction.opcode in ARITHMETIC:
                found[site] = (True,)
        elif "nsw" in made.flags:
            if not _counts_a_loop(data, site) and matters(data, site):
                found[site] = True, True
        elif made.opcode != "sub" and matters(data, site):
            found[site] = tuple(_may_be_negative(data, site, place) for place in (0, 1))
    return found


def _counts_a_loop(data: Dataflow, site: Site) -> bool:
    """The `j++` of a loop that goes on only while `j < n`."""
    loop, step = site.block.loop, site.instruction.operands[1]
    if not loop or site.instruction.opcode != "add" or step != ir.Number(step.type, 1):
        return False
    counter = data.expression(operands(site)[0])
    test = data.maker(next(iter(operands(loop.first.sites[-1])), operands(site)[1]))
    return bool(
        test and "slt" in test.instruction.flags and data.expression(operands(test)[0]) == counter
    )


def _may_be_negative(data: Dataflow, site: Site, place: int) -> bool:
    """As the `i - 1` is in `i - 1 + n`, where a second wrap makes up for the first."""
    operand = operands(site)[place]
    return is_signed(data, operand) or any(
        is_unsigned_arithmetic(one)
        and (one.instruction.opcode == "sub" or any(is_signed(data, x) for x in operands(one)))
        for one in data.feeding([operand])
        if one is not site
    )


class OverflowWatch(Observer):
    result_sites = staticmethod(_watched)

    def __init__(self) -> None:
        # A narrowing has a case for each of the two types that it may be to: True is signed.
        self.cases: dict[tuple[Site, bool], Case] = {}

    def start(self, setting: Setting) -> None:
        self._sites = dict(_watched(setting.flow))

    def result(self, site: Site, lanes: Lanes, operands: list[Value], value: Value) -> None:
        signs = self._sites.get(site)
        if signs is None:
            return
        made, given = split(value)[0], [split(one)[0] for one in operands]
        opcode, half = site.instruction.opcode, 1 << 8 * made.itemsize - 1
        if opcode == "trunc":
            for signed, kept in (True, made), (False, made.view(UNSIGNED[made.itemsize])):
                if (site, signed) not in self.cases and np.any(lost := kept != given[0]):
                    self.cases[site, signed] = Case.first(lost, site, lanes, given, kept)
            return
        a, b = map(_magnitude, given, signs)
        if (a * b if opcode == "mul" else a + b) < half:
            return
        signed = "nsw" in site.instruction.flags
        given = [
            x if s else x.view(UNSIGNED[x.itemsize]) for x, s in zip(given, signs, strict=True)
        ]
        made = made if signed else made.view(UNSIGNED[made.itemsize])
        # A result that wrapped is off by a multiple of 2 * half, which a double cannot miss.
        error = FUNCTIONS[opcode](*map(np.float64, given)) - np.float64(made)
        if np.any(lost := (abs(error) if signed else error) > half):
            self.cases[site, signed] = Case.first(lost, site, lanes, given, made)
            del self._sites[site]


def _magnitude(value: Value, signed: bool) -> int:
    low, high = (int(value.min()), int(value.max())) if value.ndim else (int(value),) * 2
    return max(-low, high) if signed or low >= 0 else 1 << 8 * value.itemsize


def overflows(run: Run, watch: OverflowWatch) -> Iterator[Finding]:
    data, told = run.evidence.data, set[Site]()
    for (site, signed), case in watch.cases.items():
        if wraps_on_purpose(data, site) or told.intersection(data.feeding(operands(site))):
            continue
        if site.instruction.opcode == "trunc":
            warning = _narrowed(run, case, signed)
        elif signed or not (is_cast(run, site) or _is_checked(data, site)):
            warning = _too_large(run, case, signed)
        else:
            continue
        if warning:
            told.add(site)
            yield warning


def is_cast(run: Run, site: Site) -> bool:
    """Whether an operand or the result of some arithmetic has a written cast to an integer."""
    nodes = run.operators_at(site, *_SPELLINGS[site.instruction.opcode])
    return not nodes or any(
        one.is_written_cast and one.cast != "IntegralToFloating"
        for node in nodes
        for one in (*(child.bare for child in node.children), _user(node))
    )


def _user(node: Node) -> Node:
    """What takes the result of the whole sum that `node` is a part of."""
    return next((one for one in node.ancestors() if one.operator not in ("+", "-", "*")), node)


def _is_checked(data: Dataflow, site: Site) -> bool:
    """As in `sum < a`, which finds the carry of `sum = a + b`."""
    parts = set(map(data.expression, operands(site)))
    return site.instruction.opcode == "add" and any(
        use.instruction.opcode == "icmp" and parts & set(map(data.expression, operands(use)))
        for use in ends(data, site)
    )


def _too_large(run: Run, case: Case, signed: bool) -> Finding:
    opcode, bits = case.site.instruction.opcode, 8 * case.value.itemsize
    (a, b), name = map(int, case.operands), "u" * (not signed) + NAMES[bits]
    wider = "u" * (not signed) + "long" if bits < 64 else "float"
    outcome = "C does not say what happens then, and here it gave" if signed else "It wraps to"
    return run.warning(
        "overflow" if signed else "wrap-around",
        case,
        f"{run.who(case)} works out {a} {SIGNS[opcode]} {b}, but {FUNCTIONS[opcode](a, b)} does "
        f"not fit in {_a(name)}. {outcome} {case.value}",
        f"Work in {wider}: write ({wider})a {SIGNS[opcode]} b. A cast of the result comes too "
        "late, and a variable for the result needs that type too."
        + (" To wrap on purpose, use unsigned types and a cast." if signed else "")
        + ("" if signed else f" If it should wrap, cast the result to {name}."),
    )


def _narrowed(run: Run, case: Case, signed: bool) -> Finding | None:
    maker = run.evidence.data.maker(operands(case.site)[0])
    assert maker
    nodes = run.operators_at(maker, *_SPELLINGS[maker.instruction.opcode])
    targets = [node if node.kind == "CompoundAssignOperator" else _user(node) for node in nodes]
    if not targets or any(
        one.is_written_cast or ("unsigned" in one.type) == signed for one in targets
    ):
        return None
    name = "u" * (not signed) + NAMES[8 * case.value.itemsize]
    return run.warning(
        "wrap-around",
        case,
        f"{run.who(case)} gets {case.operands[0]}, which does not fit in {_a(name)}. It wraps to "
        f"{case.value}",
        f"convert_{name}_sat(...) gives the nearest value that fits. If it should wrap, cast the "
        f"result to {name}.",
    )


def _a(name: str) -> str:
    return f"an {name}" if name == "int" else f"a {name}"
