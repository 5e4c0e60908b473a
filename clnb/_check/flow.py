"""Which variables an instruction touches, and which ones a value came from."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from .ir import Instruction, Module, Variable
from .log import Site

_CASTS = ("getelementptr", "bitcast", "addrspacecast", "ptrtoint", "inttoptr")


class Flow:
    """Data flow of one kernel and the functions that it calls, ignoring the order of statements."""

    def __init__(self, module: Module, kernel: str, arguments: list[Variable | None]) -> None:
        self.module = module
        self.instructions = list(self._reachable(kernel, set()))
        self._at = {instruction.site: instruction for instruction in self.instructions}
        self._made_by = {i.result: i for i in self.instructions if i.result}
        # Values that are copies of others: parameters of their arguments, calls of their results.
        self._copies: dict[str, list[str | None]] = defaultdict(list)
        self._targets: dict[str | None, set[Variable]] = defaultdict(set)
        for value, variable in module.variables.items():
            self._targets[value].add(variable)
        if kernel in module.functions:
            for value, memory in zip(module.functions[kernel].parameters, arguments, strict=True):
                self._targets[value] |= {memory} if memory else set()
        for instruction in self.instructions:
            self._connect(instruction)
        self._follow_pointers()

    def at(self, site: Site) -> Instruction | None:
        return self._at.get(site)

    def made_by(self, value: str | None) -> Instruction | None:
        return self._made_by.get(value or "")

    def touched(self, instruction: Instruction) -> set[Variable]:
        """The variables that an instruction may read or write."""
        return set().union(*(self._targets[pointer] for pointer in addresses(instruction)))

    def copied_to(self, copy: Instruction) -> set[Variable]:
        return self._targets[copy.operands[0]]

    def feeding(self, values: Iterable[str | None]) -> list[Instruction]:
        """The instructions that `values` may be computed from, nearest first."""
        found: dict[Instruction, None] = {}
        pending, seen = list(values), set()
        for value in pending:
            if value is None or value in seen:
                continue
            seen.add(value)
            pending += self._copies.get(value, ())
            instruction = self._made_by.get(value)
            if instruction is None or instruction.callee in self.module.functions:
                continue
            found[instruction] = None
            if instruction.opcode != "load":
                pending += instruction.operands
            if instruction.opcode in ("load", "call"):
                pending += self._stored_in(self.touched(instruction), found)
        return list(found)

    def is_plain(self, read: Instruction) -> bool:
        """Whether this reads a whole private variable that is only ever loaded and stored."""
        slot = self._made_by.get(read.operands[0] or "")
        if read.opcode != "load" or slot is None or slot.opcode != "alloca":
            return False
        return all(
            i.opcode == "load" or (i.opcode == "store" and i.operands[0] != slot.result)
            for i in self.module.functions[read.function].instructions
            if slot.result in i.operands
        )

    def may_be_unset(self, load: Instruction) -> bool:
        """Whether some path reaches this load of a plain variable before any store to it."""
        slot, function = load.operands[0], self.module.functions[load.function]
        pending, seen = [next(iter(function.blocks))], set()
        for block in pending:
            if block in seen or block not in function.blocks:
                continue
            seen.add(block)
            for instruction in function.blocks[block]:
                if instruction is load:
                    return True
                if instruction.opcode != "load" and slot in instruction.operands:
                    break
            else:
                pending += re.findall(r"label %([\w.]+)", instruction.site.text)
        return False

    def is_never_set(self, load: Instruction) -> bool:
        """Whether every store to this plain variable starts from its own old value."""
        slot = load.operands[0]
        return all(
            any(i.operands[:1] == [slot] for i in self.feeding(store.operands[:1]))
            for store in self.instructions
            if store.opcode == "store" and store.operands[1] == slot
        )

    def recursive_call(self) -> Instruction | None:
        for instruction in self.instructions:
            called = self._reachable(instruction.callee or "", set())
            if any(other is instruction for other in called):
                return instruction
        return None

    def _reachable(self, name: str, seen: set[str]) -> Iterator[Instruction]:
        if name in self.module.functions and name not in seen:
            seen.add(name)
            for instruction in self.module.functions[name].instructions:
                yield instruction
                if instruction.callee:
                    yield from self._reachable(instruction.callee, seen)

    def _connect(self, instruction: Instruction) -> None:
        result = instruction.result
        if instruction.opcode == "alloca" and result and not self._targets[result]:
            name = f"the result of {instruction.function}" if result.endswith("%retval") else ""
            self._targets[result].add(Variable(name, "private"))
        if callee := self.module.functions.get(instruction.callee or ""):
            for parameter, value in zip(callee.parameters, instruction.operands, strict=False):
                self._copies[parameter].append(value)
            if result:
                self._copies[result] += [
                    value for i in callee.instructions if i.opcode == "ret" for value in i.operands
                ]

    def _follow_pointers(self) -> None:
        contents: dict[Variable, set[Variable]] = defaultdict(set)
        targets, known = self._targets, -1
        while known < (known := sum(map(len, (*targets.values(), *contents.values())))):
            for value, originals in self._copies.items():
                targets[value].update(*[targets[original] for original in originals])
            for i in self.instructions:
                if i.opcode == "store":
                    for variable in targets[i.operands[1]]:
                        contents[variable] |= targets[i.operands[0]]
                elif i.opcode == "load":
                    targets[i.result].update(*[contents[v] for v in targets[i.operands[0]]])
                elif i.opcode in _CASTS:
                    targets[i.result] |= targets[i.operands[0]]
                elif i.opcode in ("select", "phi"):
                    targets[i.result].update(*[targets[operand] for operand in i.operands])

    def _stored_in(
        self, variables: set[Variable], copies: dict[Instruction, None]
    ) -> list[str | None]:
        """The values stored in `variables`. Whole-struct copies on the way join `copies`."""
        values: list[str | None] = []
        for i in self.instructions if variables else ():
            if i.opcode == "store" and variables & self.touched(i):
                values.append(i.operands[0])
            elif i.builtin.startswith(("vstore", "atom")) and variables & self.touched(i):
                values += i.operands
            elif is_copy(i) and i not in copies and variables & self.copied_to(i):
                copies[i] = None
                values += self._stored_in(self._targets[i.operands[1]], copies)
        return values


def addresses(instruction: Instruction) -> list[str | None]:
    """The operands that may say where an instruction reads or writes."""
    if instruction.opcode == "store":
        return instruction.operands[1:2]
    return instruction.operands[:1] if instruction.builtin[:4] == "atom" else instruction.operands


def is_copy(instruction: Instruction) -> bool:
    return (instruction.callee or "").startswith(("llvm.memcpy", "llvm.memset"))
