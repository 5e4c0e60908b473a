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
    after = onward(data, site, (*_CARRIERS, "lshr", "ashr", "or"))
    if any(use.instruction.opcode in ("and", "or") for use in after):
        return True
    around = [site, *before, *after]
    # A hash such as h = 31 * h + c multiplies its own result.
    least = 31 if site in before else 1 << 16
    return any(
        one.instruction.opcode == "xor"
        or builtin(one) in _MIXERS
        or any(_scrambles(one, value, least) for value in one.instruction.operands)
        for one in around
    )


def _scrambles(site: Site, value: ir.Value, least: int) -> bool:
    """Such constants are large and odd, but not all ones, as INT_MAX is."""
    opcode = site.instruction.opcode
    if opcode not in (*ARITHMETIC, "store") or not isinstance(value, ir.Number):
        return False
    if not isinstance(value.value, int) or value.value % 2 == 0:
        return False
    size = abs(value.value)
    return size >= least if opcode == "mul" else size >= 1 << 16 and size & size + 1 != 0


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
