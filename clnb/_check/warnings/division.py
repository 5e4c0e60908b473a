"""Integer division: by zero, and with a fraction that is dropped just before a float gets it."""

import functools
from collections.abc import Iterator

from ..._building.directives import blank_comments
from ..._clang import ir
from ..._clang.syntax import Node
from ..._simulator.events import Observer, Setting
from ..._simulator.flow import Flow, Site
from ..._simulator.lanes import Lanes
from ..._simulator.values import UNSIGNED, Value, split
from ..dataflow import Dataflow, builtin, dataflow_of, operands
from ..finding import Finding
from .run import Case, Run
from .uses import onward

_DIVISIONS = ("sdiv", "udiv", "srem", "urem")
_TO_FLOAT = ("sitofp", "uitofp")


@functools.lru_cache(32)
def _watched(flow: Flow) -> dict[Site, tuple[bool, bool]]:
    """Whether each division may be by zero, and whether its quotient becomes a float."""
    data, found = dataflow_of(flow), {}
    for site in flow.sites:
        if site.instruction.opcode in _DIVISIONS:
            divisor = site.instruction.operands[1]
            fixed = isinstance(divisor, ir.Number) and divisor.value != 0
            found[site] = not fixed and not _is_masked(data, site), _becomes_a_float(data, site)
    return {site: reasons for site, reasons in found.items() if any(reasons)}


def _is_masked(data: Dataflow, site: Site) -> bool:
    """OpenCL lets a division by zero give any value, which a choice may then leave unused."""
    uses = onward(data, site, ())
    return all(
        use.instruction.opcode in ("select", "phi") or builtin(use) == "select" for use in uses
    )


def _becomes_a_float(data: Dataflow, site: Site) -> bool:
    if not site.instruction.opcode.endswith("div"):
        return False
    pending = [site]
    for one in pending:
        if one.instruction.opcode in _TO_FLOAT:
            return True
        if one is site or one.instruction.opcode in ("mul", "sub", "sext", "zext", "phi"):
            pending += data.users(one)
    return False


class DivisionWatch(Observer):
    result_sites = staticmethod(_watched)

    def __init__(self) -> None:
        self.by_zero: dict[Site, Case] = {}
        self.inexact: dict[Site, Case] = {}

    def start(self, setting: Setting) -> None:
        self._sites = _watched(setting.flow)

    def result(self, site: Site, lanes: Lanes, operands: list[Value], value: Value) -> None:
        if site not in self._sites:
            return
        may_be_zero, becomes_a_float = self._sites[site]
        a, b, made = (split(one)[0] for one in (*operands, value))
        if may_be_zero and site not in self.by_zero and not (b.all() if b.ndim else b):
            self.by_zero[site] = _case(b == 0, site, lanes, a, b, made)
        if becomes_a_float and site not in self.inexact:
            dropped = (made * b != a) & (b != 0)
            if dropped.any():
                self.inexact[site] = _case(dropped, site, lanes, a, b, made)


def _case(where: Value, site: Site, lanes: Lanes, *values: Value) -> Case:
    if site.instruction.opcode.startswith("u"):
        values = tuple(one.view(UNSIGNED[one.itemsize]) for one in values)
    return Case.first(where, site, lanes, values[:2], values[2])


def by_zero(run: Run, watch: DivisionWatch) -> Iterator[Finding]:
    for site, case in watch.by_zero.items():
        sign = "/" if site.instruction.opcode.endswith("div") else "%"
        yield run.warning(
            "division-by-zero",
            case,
            f"{run.who(case)} works out {case.operands[0]} {sign} 0, and each device has its own "
            "answer to that",
            'Test the divisor first, as in "d != 0 ? x ' + sign + ' d : 0", or find why it is 0.',
        )


def dropped_fractions(run: Run, watch: DivisionWatch) -> Iterator[Finding]:
    for site, case in watch.inexact.items():
        if _splits_an_index(run.evidence.data, site):
            continue
        nodes = run.operators_at(site, "/")
        if nodes and all(map(_is_converted_unasked, nodes)):
            a, b = map(int, case.operands)
            yield _warning(run, case, nodes[0], a, b, f"for {run.who(case)}, ")
    if _may_hold_a_constant_quotient(run) and (syntax := run.syntax):
        for node in syntax.nodes:
            if node.operator == "/" and _is_converted_unasked(node):
                top, bottom = map(syntax.constant, node.children)
                if top and bottom and top % bottom and (use := run.use_of(node)):
                    yield _warning(run, use, node, top, bottom, "")


def _splits_an_index(data: Dataflow, site: Site) -> bool:
    """As `i / width` does beside `i % width`, or in `i / width * width`."""
    parts = list(map(data.expression, operands(site)))
    rounds_down = any(
        one.instruction.opcode == "mul" and parts[1] in map(data.expression, operands(one))
        for one in data.users(site)
    )
    return rounds_down or any(
        one.instruction.opcode in ("srem", "urem")
        and list(map(data.expression, operands(one))) == parts
        for one in data.sites
    )


def _is_converted_unasked(quotient: Node) -> bool:
    for outer in quotient.ancestors():
        if outer.is_written_cast:
            return False
        if outer.cast == "IntegralToFloating":
            return True
        negates = outer.kind == "UnaryOperator" and outer.operator == "-"
        chooses = outer.kind == "ConditionalOperator"
        if not (outer.operator == "*" or outer.cast == "IntegralCast" or negates or chooses):
            return False
    return False


def _may_hold_a_constant_quotient(run: Run) -> bool:
    """False if each slash has its instruction. That only saves a run of the compiler."""
    divisions = {
        (one.location.line, one.location.column)
        for function in run.simulation.module.functions.values()
        for one in function.instructions()
        if one.opcode in ("sdiv", "udiv", "fdiv") and one.location
    }
    lines = blank_comments(run.simulation.source.text).split("\n")
    return "/" in run.simulation.launch.kernel.build.options or any(
        sign == "/" and (row, column) not in divisions
        for row, line in enumerate(lines, 1)
        if "/" in line
        for column, sign in enumerate(line, 1)
    )


def _warning(run: Run, case: Case, node: Node, a: int, b: int, whose: str) -> Finding:
    assert run.syntax
    sum_, (left, right) = f"{a} / {b}", node.children
    if node.first == node.last:  # in a macro
        text, cure = run.syntax.text(node), "Put (float) in front of the divisor in the macro."
    else:
        text, top, bottom = map(run.syntax.text, (node, left, right))
        top = f"{top}.0f" if top.isdecimal() else f"(float){top}"
        if left.bare.kind == "BinaryOperator" and left.kind != "ParenExpr":
            top, bottom = run.syntax.text(left), f"(float){bottom}"
        cure = f'Write "{top} / {bottom}". If you want the whole part, write "(float)({text})".'
    shown = "it" if text == sum_ else sum_
    return run.warning(
        "integer-division",
        case,
        f"{text} divides integers before it becomes a float: {whose}{shown} is {int(a / b)} and "
        f"not {a / b:.7g}",
        cure,
        line=node.first.line if case.value is None else 0,
    )
