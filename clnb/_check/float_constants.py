"""A constant such as INFINITY, NAN or FLT_MAX that is converted to an integer and does not fit.

That is a bug whatever the data: each compiler makes another number of it. Clang folds most such
conversions away, so the IR only gives cause to look, and the syntax tree has the facts.
"""

import math
import operator
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._clang import ir
from .._clang.ir_types import IntType
from .._clang.syntax import Node, Syntax
from .._simulator.flow import Site
from .dataflow import Dataflow, Operand, operands
from .elements import Elements
from .evidence import Evidence
from .finding import Finding

NAMES = {8: "char", 16: "short", 32: "int", 64: "long"}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_BUILT_INS = {"__builtin_inf": math.inf, "__builtin_huge_val": math.inf}
# It only saves a run of clang: a source with none of these has no float constant to look at.
_A_FLOAT = re.compile(r"INFINITY|NAN|HUGE_VAL|FLT_MAX|DBL_MAX|MAXFLOAT|\d[.eEpP]")
_LIMITS = {limit for bits in NAMES for limit in (-(1 << bits - 1), (1 << bits - 1) - 1)}
_CHOICES = ("phi", "select", "fpext", "fptrunc", "fneg")


class Integer(NamedTuple):
    """A type of integer."""

    bits: int
    signed: bool

    @property
    def name(self) -> str:
        return "u" * (not self.signed) + NAMES[self.bits]

    @property
    def a_name(self) -> str:
        return f"{'an' if self.name == 'int' else 'a'} {self.name}"

    def holds(self, value: Any) -> Any:
        """Whether each float fits once its fraction is dropped."""
        high = 2.0 ** (self.bits - self.signed)
        with np.errstate(invalid="ignore"):
            whole = np.trunc(np.asarray(value, np.float64))
            return (whole < high) & (whole >= -high * self.signed)

    def limit(self, low: bool) -> str:
        macro = self.name.upper().replace("SHORT", "SHRT")
        return f"{macro}_MAX" if not low else f"{macro}_MIN" if self.signed else "0"


def converts_to(site: Site) -> Integer | None:
    """The type that a cast, written or not, makes of a float."""
    made = site.instruction
    if made.opcode in ("fptosi", "fptoui") and isinstance(made.type, IntType):
        return Integer(made.type.bits, made.opcode == "fptosi") if made.type.bits in NAMES else None
    return None


def find_unfit_constants(evidence: Evidence) -> list[Finding]:
    if not _gives_cause(evidence) or not (syntax := evidence.syntax):
        return []
    by_line: dict[int, Finding] = {}
    for cast in _casts_in_use(evidence, syntax):
        bits = next((bits for bits, name in NAMES.items() if name in cast.type.split()), 32)
        to, arms = Integer(bits, "unsigned" not in cast.type), list(_arms(cast.children[0]))
        for arm in arms:
            value = _value(syntax, arm)
            if value is None or to.holds(value):
                continue
            alone = all(one is arm or one.cast == "IntegralToFloating" for one in arms)
            message = (
                f"{syntax.text(arm)} is converted from a float to {to.a_name}, and does not fit. "
                "The result differs from one device to another"
            )
            cure = _cure(syntax, cast.children[0], arm if alone else None, value, to)
            line = arm.first.line
            by_line.setdefault(line, evidence.finding("undefined", line, message, cure))
    return list(by_line.values())


def _cure(syntax: Syntax, whole: Node, arm: Node | None, value: float, to: Integer) -> str:
    """`arm` is the constant, if an integer in its place leaves no float to convert."""
    if arm is None or arm.cast == "IntegralToFloating":
        text = syntax.text(whole)
        return f'Write "convert_{to.name}_sat({text})", which gives the nearest value that fits.'
    change = f'Write "{to.limit(value < 0)}" in place of "{syntax.text(arm)}"'
    if math.isnan(value):
        return f"An integer has no NaN. {change}, or another number that is never a real value."
    infinite = "An integer has no infinity. " * math.isinf(value)
    return f"{infinite}{change}: it is the {'smallest' if value < 0 else 'largest'} {to.name}."


def _gives_cause(evidence: Evidence) -> bool:
    data, at_a_limit = evidence.data, False
    for site in data.sites:
        made = site.instruction
        if (to := converts_to(site)) and _may_choose_unfit(data, operands(site)[0], to):
            return True
        # A vector or a struct is built up from an undefined one.
        start = made.opcode in ("insertelement", "insertvalue")
        for value in made.operands[start:] if made.opcode != "shufflevector" else ():
            parts = value.items if isinstance(value, ir.Aggregate) else [value]
            if any(isinstance(part, ir.Undefined) for part in parts):
                return True
            at_a_limit |= isinstance(value, ir.Number) and value.value in _LIMITS
    # For the first value of a constant or an array, clang takes the nearest integer.
    tables = [one for one in evidence.regions if one.space == "constant" and one.argument is None]
    at_a_limit |= any(Elements(one).type.kind != "float" for one in tables)
    return at_a_limit and bool(_A_FLOAT.search(evidence.source.text))


def _may_choose_unfit(data: Dataflow, value: Operand, to: Integer) -> bool:
    if isinstance(value[1], ir.Number):
        return not to.holds(value[1].value)
    site = data.maker(value)
    if site is None or site.instruction.opcode not in _CHOICES:
        return False
    return any(_may_choose_unfit(data, one, to) for one in operands(site))


def _casts_in_use(evidence: Evidence, syntax: Syntax) -> list[Node]:
    """Those in the kernel, and in the functions and the constants that it names."""
    lines = {site.line for site in evidence.data.sites}
    top = {node: [node, *node.ancestors()][-1] for node in syntax.nodes}
    used: set[Node | None] = {
        one for one in set(top.values()) if any(one.first.line <= n <= one.last.line for n in lines)
    }
    used |= {syntax.declaration(node) for node in syntax.nodes if top[node] in used}
    return [
        node for node in syntax.nodes if node.cast == "FloatingToIntegral" and top[node] in used
    ]


def _arms(node: Node) -> Iterator[Node]:
    """What a value may be chosen from with `? :`."""
    if node.kind == "ParenExpr" or node.cast == "FloatingCast":
        inner = list(_arms(node.children[0]))
        yield from inner if len(inner) > 1 else [node]
    elif node.kind == "ConditionalOperator":
        for child in node.children[1:]:
            yield from _arms(child)
    else:
        yield node


def _value(syntax: Syntax, node: Node) -> float | None:
    """Of plain arithmetic on constants."""
    if node.kind in ("FloatingLiteral", "IntegerLiteral"):
        return _rounded(node, float(node.facts["value"]))
    if node.kind == "CallExpr" and node.children:
        if node.children[0].bare.kind == "StringLiteral":  # NAN, whose function has no place
            return math.nan
        name = node.children[0].bare.facts.get("referencedDecl", {}).get("name", "")
        return next((value for start, value in _BUILT_INS.items() if name.startswith(start)), None)
    if named := syntax.declaration(node):
        fixed = named.kind == "VarDecl" and "const" in named.type and named.children
        own = named in node.ancestors()  # const float x = x;
        return _value(syntax, named.children[0]) if fixed and not own else None
    if node.cast == "IntegralToFloating":
        values: list[float | None] = [syntax.constant(node.children[0])]
    elif node.kind == "ParenExpr" or node.cast or node.operator in _ARITHMETIC:
        values = [_value(syntax, child) for child in node.children]
    else:
        return None
    if not values or None in values or node.cast == "FloatingToIntegral":
        return None
    a, b = map(np.float64, [0.0, *values][-2:])  # -x is 0 - x
    with np.errstate(all="ignore"):
        return _rounded(node, _ARITHMETIC[node.operator](a, b) if node.operator else b)


def _rounded(node: Node, value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(value) if node.type.endswith("float") else value)
