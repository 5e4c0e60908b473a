"""A pointer that is not what it seems: its size, and a cast that makes integers of floats."""

from collections.abc import Iterator

import numpy as np

from ..._clang.ir_types import IntType
from ..._simulator.events import Access, Observer, Setting
from ..._simulator.flow import Site
from ..._simulator.regions import Region
from ..dataflow import Dataflow, builtin, is_atomic, operands
from ..elements import Elements
from ..finding import Finding
from .run import Case, Run, number
from .uses import ARITHMETIC, kinds_at, onward, scalar_of

_COUNTING = ("add", "sub", "inc", "dec")
_ON_BITS = ("bitcast", "and", "or", "xor", "shl", "lshr", "ashr")


def pointer_sizes(run: Run) -> Iterator[Finding]:
    if not run.simulation.source.may_name("sizeof") or not (syntax := run.syntax):
        return
    for node in syntax.nodes:
        if node.kind != "UnaryExprOrTypeTraitExpr" or node.facts["name"] != "sizeof":
            continue
        named = node.children[0].bare if node.children else node
        is_pointer = "(*" in named.type or ("*" in named.type and not named.type.endswith("]"))
        if named.kind != "DeclRefExpr" or not is_pointer:
            continue
        if use := run.use_of(node):
            name = named.facts["referencedDecl"]["name"]
            yield run.warning(
                "pointer-size",
                use,
                f"sizeof({name}) is 8, the size of a pointer, however long the array is",
                "A pointer does not know its array's length. Pass that too, as int n. The size of "
                f"one element is sizeof({name}[0]).",
                line=node.first.line,
            )


class CastWatch(Observer):
    """Keeps the first time that each instruction takes an array of floats for one of integers."""

    spaces = ("global", "constant", "local")

    def __init__(self) -> None:
        self.events: dict[Site, Access] = {}

    def start(self, setting: Setting) -> None:
        scalars = {region: scalar_of(region.type) for region in setting.regions}
        self._floats = {r: one.size for r, one in scalars.items() if one and one.kind == "float"}

    def access(self, event: Access) -> None:
        values = event.raw_values
        if values is None or values.dtype.kind == "f" or event.site in self.events:
            return
        if self._floats.get(event.region) == values.itemsize and values.any():  # 0 is 0.0 too
            self.events[event.site] = event


def floats_as_integers(run: Run, watch: CastWatch) -> Iterator[Finding]:
    data, told = run.evidence.data, set[Region]()
    for site, event in watch.events.items():
        if event.region in told or _means_the_bits(data, event):
            continue
        told.add(event.region)
        case = Case.first(event.values != 0, site, event.lanes, [event.offsets], event.values)
        element = Elements(event.region).at(int(case.operands[0]))
        whole, real = case.value, number(case.value.view(f"f{case.value.itemsize}"))
        cure = "Remove the cast from the pointer, and cast the value if you need to."
        if event.kind == "read":
            what = f"reads {element}, which is {real}, as the integer {whole}"
        else:
            what = f"leaves the integer {whole} in {element}, which as a float is {real}"
        if event.kind == "atomic":
            cure = (
                f"{builtin(site) or 'This atomic'} is for integers only. Use a reduction, a loop "
                "around atomic_cmpxchg with as_int and as_float, or an array of int."
            )
        yield run.warning(
            "pointer-cast",
            case,
            f"{run.who(case)} {what}. A cast of a pointer keeps the bits, and converts nothing",
            cure,
        )


def _means_the_bits(data: Dataflow, event: Access) -> bool:
    """Whether the integer is only copied, or is taken apart or put together bit by bit."""
    site = event.site
    if event.kind == "read":
        uses = onward(data, site)
        return any(map(_works_on_bits, uses)) or not any(_takes_a_number(data, u) for u in uses)
    if event.operation in _COUNTING:
        return False
    if event.kind == "atomic":
        return not any(map(_makes_an_integer, data.feeding(operands(site, 1))))
    value = operands(site, 0, 1)
    maker = data.maker(value[0])
    if maker is None:  # a constant as large as 0x7F800000 was chosen for its bits
        return bool(np.abs(np.float64(event.raw_values)).max() >= 1 << 23)
    return any(
        _works_on_bits(one) or (one.instruction.opcode == "load" and _moves_bits(data, one))
        for one in data.feeding(value)
    )


def _works_on_bits(site: Site) -> bool:
    return site.instruction.opcode in _ON_BITS or is_atomic(site)


def _makes_an_integer(site: Site) -> bool:
    return site.instruction.opcode in ("fptosi", "fptoui")


def _moves_bits(data: Dataflow, site: Site) -> bool:
    """Whether a load or a store has integers for an array of floats."""
    made = site.instruction
    moved = made.type if made.opcode == "load" else made.operands[0].type
    return isinstance(getattr(moved, "element", moved), IntType) and "float" in kinds_at(data, site)


def _takes_a_number(data: Dataflow, use: Site) -> bool:
    if use.instruction.opcode == "store":
        return not _moves_bits(data, use)
    return use.instruction.opcode in (*ARITHMETIC, "sitofp", "uitofp", "sdiv", "udiv")
