"""Where a kernel's values come from and go to, whatever the order of its statements."""

import functools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from .._clang import ir
from .._clang.debug_info import Variable
from .._clang.ir_types import GLOBAL, PointerType
from .._simulator.builtins import name_of
from .._simulator.flow import Flow, Frame, Site
from .._simulator.variables import facts_of

Operand = tuple[Frame, ir.Value]
# What a pointer points into: a variable's alloca, the position of a kernel's parameter, or the
# name of a global. None if it cannot be told.
Base = Site | int | str | None

_MOVES = ("getelementptr", "bitcast", "addrspacecast")
_ONLY_READS = ("vload", "prefetch", "printf")


def builtin(site: Site) -> str:
    """The name of the built-in function that is called here, or an empty string."""
    return name_of(site.instruction) if site.instruction.callee and not site.callee else ""


def operands(site: Site, start: int = 0, stop: int | None = None) -> list[Operand]:
    return [(site.frame, value) for value in site.instruction.operands[start:stop]]


def addresses(site: Site) -> list[Operand]:
    """The operands that may say where an instruction reads or writes."""
    if site.instruction.opcode == "store":
        return operands(site, 1)
    name = builtin(site)
    return operands(site, name.startswith("vstore"), 1 if name.startswith("atom") else None)


def is_atomic(site: Site) -> bool:
    return (builtin(site) or site.instruction.opcode).startswith(("atom", "cmpxchg"))


def is_copy(site: Site) -> bool:
    return builtin(site) == "llvm.memcpy"


class Dataflow:
    def __init__(self, flow: Flow) -> None:
        self.flow, self.sites = flow, flow.sites
        self._named = {(s.frame, s.instruction.name): s for s in flow.sites if s.instruction.name}
        self._facts = functools.cache(facts_of)

    def calls(self, *endings: str) -> list[Site]:
        return [site for site in self.sites if builtin(site).endswith(endings)]

    def maker(self, operand: Operand) -> Site | None:
        frame, value = self._passed(operand)
        return self._named.get((frame, value.name)) if isinstance(value, ir.Register) else None

    def site_of(self, frame: Frame, instruction: ir.Instruction) -> Site:
        return self._named[frame, instruction.name or ""]

    def declared(self, base: Base) -> Variable | None:
        """The variable, or the kernel's parameter, that a base stands for."""
        if isinstance(base, Site):
            return self._facts(base.frame.function).variables.get(base.instruction.name or "")
        variables = self._facts(self.flow.frame.function).variables.values()
        return next((one for one in variables if one.argument - 1 == base), None)

    def loads_of(self, bases: set[Base]) -> list[Site]:
        """Those from private and local memory."""
        return [load for base in bases for load in self._loads.get(base, ())]

    def users(self, site: Site) -> list[Site]:
        return self._users[site]

    def variable(self, site: Site) -> Site | None:
        """The alloca that this loads or stores, if no pointer to it is ever taken."""
        if site.instruction.opcode not in ("load", "store"):
            return None
        name = getattr(site.instruction.operands[-1], "name", "")
        plain = name in self._facts(site.frame.function).in_registers
        return self._named[site.frame, name] if plain else None

    def assignments(self, variable: Site) -> list[Site]:
        return [user for user in self.users(variable) if user.instruction.opcode == "store"]

    def bases(self, pointers: Iterable[Operand]) -> set[Base]:
        found: set[Base] = set()
        pending, seen = list(pointers), set()
        for operand in pending:
            frame, value = self._passed(operand)
            site = self.maker(operand)
            if isinstance(value, ir.Expression):
                pending.append((frame, value.instruction.operands[0]))
            elif isinstance(value, ir.Address):
                found.add(value.name)
            elif site is None and isinstance(value, ir.Register):
                found.add([one.name for one in frame.function.parameters].index(value.name))
            elif site is None or site in seen:
                continue
            elif (sources := self._copied_from(site)) is None:
                found.add(site if site.instruction.opcode == "alloca" else None)
            else:
                seen.add(site)
                pending += sources
        return found

    def touched(self, site: Site) -> set[Base]:
        """What an instruction may read or write."""
        return self.bases(one for one in addresses(site) if isinstance(one[1].type, PointerType))

    @functools.cached_property
    def written(self) -> set[Base]:
        """The global arrays that the kernel may change."""
        return self.bases(
            (frame, value)
            for site in self.sites
            if site.instruction.opcode in ("store", "atomicrmw", "cmpxchg")
            or (builtin(site) and not builtin(site).startswith(_ONLY_READS))
            for frame, value in addresses(site)
            if value.type == PointerType(GLOBAL)
        )

    def feeding(self, values: Iterable[Operand]) -> list[Site]:
        """The instructions that `values` may be computed from, nearest first.

        The trail goes through private and local memory, and ends at global memory and atomics.
        """
        found: dict[Site, None] = {}
        pending = list(values)
        for operand in pending:
            site = self.maker(operand)
            if site is None or site in found:
                continue
            found[site] = None
            if site.callee:
                pending += self._returned(site)
            elif site.instruction.opcode == "load":
                stores = self._stores_to(self.touched(site))
                for store in stores:
                    if is_copy(store) and store not in found:
                        stores += self._stores_to(self.bases(operands(store, 1, 2)))
                    found[store] = None
                    pending += operands(store, 0, 1)
            elif not builtin(site).startswith("atom"):
                pending += operands(site)
        return list(found)

    def expression(self, operand: Operand, depth: int = 24) -> Hashable:
        """Equal for two values that are worked out in the same way."""
        site, value = self.maker(operand), self._passed(operand)[1]
        if site is None:
            return value.instruction.text if isinstance(value, ir.Expression) else repr(value)
        made = site.instruction
        if not depth or site.callee or made.opcode in ("alloca", "phi") or "atom" in builtin(site):
            return site
        if variable := self.variable(site):
            stores = self.assignments(variable)
            return (
                variable if len(stores) != 1 else self.expression(operands(stores[0])[0], depth - 1)
            )
        parts = tuple(self.expression(one, depth - 1) for one in operands(site))
        return parts[0] if made.opcode == "bitcast" else (made.opcode, made.callee, *parts)

    def _passed(self, operand: Operand) -> Operand:
        """A function's parameter stands for what its caller passed."""
        frame, value = operand
        if frame.call and isinstance(value, ir.Register) and (frame, value.name) not in self._named:
            position = [one.name for one in frame.function.parameters].index(value.name)
            return self._passed(operands(frame.call)[position])
        return operand

    def _copied_from(self, site: Site) -> list[Operand] | None:
        opcode = site.instruction.opcode
        if variable := self.variable(site):
            return [operands(store)[0] for store in self.assignments(variable)]
        if opcode in ("phi", "select"):
            return operands(site, opcode == "select")
        if site.callee:
            return list(self._returned(site))
        return operands(site, 0, 1) if opcode in _MOVES else None

    def _returned(self, call: Site) -> Iterator[Operand]:
        for site in self.sites:
            if site.frame is call.callee and site.instruction.opcode == "ret":
                yield from operands(site)

    def _stores_to(self, bases: set[Base]) -> list[Site]:
        stores = [store for base in bases for store in self._stores.get(base, ())]
        return sorted(stores, key=lambda store: store.number)

    @functools.cached_property
    def _stores(self) -> dict[Base, list[Site]]:
        stores = defaultdict(list)
        for site in self.sites:
            if site.instruction.opcode == "store" or is_copy(site):
                to = addresses(site)[0]
                for base in self.bases([to]) if to[1].type != PointerType(GLOBAL) else ():
                    stores[base].append(site)
        return stores

    @functools.cached_property
    def _loads(self) -> dict[Base, list[Site]]:
        loads = defaultdict(list)
        for site in self.sites:
            made = site.instruction
            if made.opcode == "load" and made.operands[0].type != PointerType(GLOBAL):
                for base in self.touched(site):
                    loads[base].append(site)
        return loads

    @functools.cached_property
    def _users(self) -> dict[Site | None, list[Site]]:
        users = defaultdict(list)
        for site in self.sites:
            for operand in () if site.instruction.variable else operands(site):
                users[self.maker(operand)].append(site)
        return users


dataflow_of = functools.lru_cache(32)(Dataflow)
