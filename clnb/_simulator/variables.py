"""Where a kernel's variables live: in registers if no pointer to them is ever taken."""

from collections import defaultdict
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from .._clang import ir
from .._clang.debug_info import DebugType, Variable
from .._clang.ir_types import SPACE_NAMES, VOID, Type, VectorType
from .constants import write_constant
from .operations import fits_register
from .regions import MOST_REGIONS, Region
from .values import FIRST_VARIABLE, UNKNOWN_ORIGIN, Unsupported


@dataclass
class Facts:
    """About one function, by the names of its registers."""

    makers: dict[str, ir.Instruction]
    users: dict[str, list[ir.Instruction]]
    variables: dict[str, Variable]  # by the register that holds the address
    in_registers: dict[str, Type]  # the allocas that are only loaded and stored, as this type
    phis: dict[str, list[tuple[ir.Instruction, ir.Value]]]  # by the block that the value is from
    result: Variable | None = None  # stands for what it returns, which a path may leave unset


_known: WeakKeyDictionary[ir.Function, Facts] = WeakKeyDictionary()


def facts_of(function: ir.Function) -> Facts:
    if function not in _known:
        _known[function] = _read_facts(function)
    return _known[function]


def _read_facts(function: ir.Function) -> Facts:
    facts = Facts({}, function.users, function.variables, {}, defaultdict(list))
    if function.location:
        name = f"the result of {function.source_name}"
        facts.result = Variable(name, DebugType("void"), function.location)
    for one in function.instructions():
        if one.name is not None:
            facts.makers[one.name] = one
        if one.opcode == "phi":
            for value, label in zip(one.operands, one.targets, strict=True):
                facts.phis[label].append((one, value))
    for name, one in facts.makers.items():
        if one.opcode == "alloca" and fits_register(one.element):
            held = _widened(one.element)
            if all(_widened(_moved_type(user, name)) == held for user in facts.users[name]):
                facts.in_registers[name] = held
    return facts


def _moved_type(user: ir.Instruction, address: str) -> Type:
    if user.opcode == "load":
        return user.type
    stored = user.operands[0]
    escapes = isinstance(stored, ir.Register) and stored.name == address
    return stored.type if user.opcode == "store" and not escapes else VOID


def _widened(of: Type) -> Type:
    """Clang mostly loads and stores a vector of three as one of four."""
    return VectorType(of.element, 4) if isinstance(of, VectorType) and of.count == 3 else of


class RegionLayout:
    """Numbers the regions and the origins. Regions 1 to n are for the kernel's n parameters."""

    def __init__(self, module: ir.Module, kernel: ir.KernelFunction) -> None:
        self.regions = [Region(0, "", "global", 0)]
        self.origins: list[Variable | None] = [None] * (int(UNKNOWN_ORIGIN) + 1)
        self._module = module
        self._addresses: dict[object, int] = {}
        self._origins: dict[object, int] = {}
        declared = {one.argument - 1: one for one in kernel.function.variables.values()}
        for position, (given, passed) in enumerate(
            zip(kernel.parameters, kernel.function.parameters, strict=True)
        ):
            size = passed.by_value.size if passed.by_value else 0
            region = self._add(SPACE_NAMES[given.space], size, declared.get(position))
            region.name, region.argument = given.name, position
            if given.type and not passed.by_value:
                region.type = given.type.plain.target
            region.read_only |= region.space == "global" and "const" in given.qualifiers

    def origin(self, of: Variable) -> int:
        """Past the most that a byte can tell apart, variables share one that has no name."""
        fresh = min(FIRST_VARIABLE + len(self._origins), int(UNKNOWN_ORIGIN))
        number = self._origins.setdefault(of, fresh)
        if number != UNKNOWN_ORIGIN:
            self.origins[number] = of
        return number

    def private(
        self, function: ir.Function, name: str, size: int, variable: Variable | None
    ) -> int:
        """All calls of a function share its regions, as no lane is in two of them at once."""
        if (function, name) not in self._addresses:
            region = self._add("private", size, variable)
            region.location = region.location or function.location
            self._addresses[function, name] = region.address
        return self._addresses[function, name]

    def address(self, name: str) -> int:
        """Of a global."""
        if name not in self._addresses:
            found = self._module.globals.get(name)
            if found is None or found.initializer is None:
                raise Unsupported(f"the address of {name}")
            region = self._add(SPACE_NAMES[found.space], found.type.size, found.variable)
            self._addresses[name] = region.address
            if region.space != "local":
                region.data = np.zeros(region.size, np.uint8)
                region.read_only |= found.constant
                write_constant(region.data, found.initializer, self.address)
        return self._addresses[name]

    def _add(self, space: str, size: int, variable: Variable | None) -> Region:
        if len(self.regions) == MOST_REGIONS:
            raise Unsupported(f"more than {MOST_REGIONS:,} arrays and strings")
        region = Region(len(self.regions), "", space, size, read_only=space == "constant")
        if variable:
            region.name, region.type = variable.name, variable.type
            region.variable, region.location = variable, variable.location
            region.origin = self.origin(variable) if space == "local" else 0
        self.regions.append(region)
        return region
