"""What becomes of an integer, and whether it is a number at all or only a pattern of bits."""

from collections.abc import Iterable

from ..._clang import ir
from ..._clang.debug_info import CType
from ..._clang.ir_types import GLOBAL, PointerType
from ..._simulator.flow import Site
from ..dataflow import Dataflow, Operand, builtin, operands

ARITHMETIC = ("add", "sub", "mul")
_CARRIERS = (*ARITHMETIC, "shl", "sext", "zext", "trunc", "phi", "select")
_MIXERS = ("rotate", "mul_hi", "mad_hi", "llvm.fshl", "llvm.fshr")


def onward(data: Dataflow, site: Site, through: Iterable[str] = _CARRIERS) -> list[Site]:
    """All that use a value, as it passes `through` some instructions, variables and calls."""
    found: dict[Site, None] = {}
    pending = [site]
    for carrier in pending:
        for user in data.users(carrier):
            if user in found or user.callee:
                continue
            opcode = user.instruction.opcode
            if opcode == "store" and user.instruction.operands[1].type != PointerType(GLOBAL):
                fresh = data.loads_of(data.touched(user))
            elif opcode == "ret" and user.frame.call:
                fresh = [user.frame.call]
            else:
                found[user] = None
                fresh = [user] if opcode in through else []
            pending += [one for one in fresh if one not in pending]
    return list(found)


def ends(data: Dataflow, site: Site) -> list[Site]:
    """The uses of a value that do not just carry it on."""
    return [use for use in onward(data, site) if use.instruction.opcode not in _CARRIERS]


def matters(data: Dataflow, site: Site) -> bool:
    """Whether a value is more than an index. A wrong index is found as an overrun."""
    return any(use.instruction.opcode != "getelementptr" for use in ends(data, site))


def wraps_on_purpose(data: Dataflow, site: Site) -> bool:
    """Whether this is part of a hash or a random-number generator, or its result is masked."""
    before = data.feeding(operands(site))
    through = (*_CARRIERS, "lshr", "ashr", "or")
    after = onward(data, site, through)
    if all(use.instruction.opcode in (*through, "and") for use in after):
        return True
    # A hash such as h = 31 * h + c multiplies its own result.
    least = 31 if site in before else 1 << 16
    return any(
        one.instruction.opcode == "xor" or builtin(one) in _MIXERS or _scrambles(data, one, least)
        for one in (site, *before, *after)
    )


def _scrambles(data: Dataflow, site: Site, least: int) -> bool:
    """Whether it multiplies by a large odd constant, or adds one to an unsigned number."""
    made = site.instruction
    if made.opcode == "add" and "nsw" not in made.flags:
        least = 1 << 16
    elif made.opcode != "mul":
        return False
    sizes = [abs(value) for one in operands(site) if (value := _constant(data, one)) is not None]
    return len(sizes) == 1 and sizes[0] % 2 == 1 and sizes[0] >= least


def _constant(data: Dataflow, operand: Operand) -> int | None:
    """A number, or a variable that is only ever given one."""
    maker = data.maker(operand)
    variable = data.variable(maker) if maker else None
    if variable and len(stores := data.assignments(variable)) == 1:
        operand = operands(stores[0])[0]
    return int(operand[1].value) if isinstance(operand[1], ir.Number) else None


def is_signed(data: Dataflow, operand: Operand) -> bool:
    """Whether C's type for a value is signed, as far as the IR shows."""
    site, value = data.maker(operand), operand[1]
    if site is None:
        return isinstance(value, ir.Number) and -(1 << 16) < value.value < 0
    made = site.instruction
    if made.opcode == "load":
        return "signed" in kinds_at(data, site)
    return made.opcode in ("sext", "sdiv", "srem", "fptosi") or "nsw" in made.flags


def kinds_at(data: Dataflow, access: Site) -> set[str]:
    """Of the numbers that a load or a store may touch, as declared: "signed", "float" and so on."""
    variables = filter(None, map(data.declared, data.touched(access)))
    return {scalar.kind for one in variables if (scalar := scalar_of(one.type))}


def scalar_of(of: CType | None) -> CType | None:
    """What is inside any pointers, arrays and vectors."""
    while of and of.plain.kind in ("pointer", "array", "vector"):
        of = of.plain.target
    return of and of.plain
