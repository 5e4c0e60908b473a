"""The tests that decide whether an instruction runs, so that no cure asks for one that is there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .flow import Flow
from .ir import Function, Instruction

_ORDERING = re.compile(r"[if]cmp [suo]([lg])[te] ")


@dataclass(frozen=True)
class Guard:
    """A comparison that an instruction depends on: it runs where `smaller` is below `larger`."""

    line: int
    smaller: list[Instruction]  # what each side is computed from
    larger: list[Instruction]
    chained: bool  # as in 0 <= i < n


def guards_of(flow: Flow, instruction: Instruction) -> list[Guard]:
    """The nearest first."""
    guards = []
    for branch, taken in _deciding(flow, instruction, set()):
        for test in flow.feeding(branch.operands[:1]):
            if ordering := _ORDERING.search(test.site.text):
                sides = [flow.feeding([value]) for value in test.operands[:2]]
                chained = [i.opcode for i in sides[0][:2]] in (["zext", "icmp"], ["zext", "fcmp"])
                smaller, larger = sides if (ordering[1] == "l") == taken else sides[::-1]
                guards.append(Guard(test.site.line, smaller, larger, chained))
                break
    return guards


def has_global_id(instructions: Iterable[Instruction]) -> bool:
    return any(i.builtin in ("get_global_id", "get_group_id") for i in instructions)


def _deciding(
    flow: Flow, instruction: Instruction, seen: set[str]
) -> Iterator[tuple[Instruction, bool]]:
    """Each branch that leads to the instruction one way only, and whether that way is "true"."""
    function = flow.module.functions[instruction.function]
    seen.add(instruction.function)
    for branch in reversed(function.instructions):
        if branch.opcode == "br" and len(ways := _targets(branch)) == 2:
            true, false = (instruction.block in _reached(function, w, branch.block) for w in ways)
            if true != false:
                yield branch, true
    for call in flow.instructions:
        if call.callee == instruction.function and call.function not in seen:
            yield from _deciding(flow, call, seen)


def _reached(function: Function, start: str, origin: str) -> set[str]:
    """The blocks that follow `start` in the same pass of any loop around `origin`."""
    order = {block: n for n, block in enumerate(function.blocks)}
    pending, reached = [start], set()
    for block in pending:
        if block not in reached and order.get(block, -1) > order[origin]:
            reached.add(block)
            pending += _targets(function.blocks[block][-1])
    return reached


def _targets(jump: Instruction) -> list[str]:
    return re.findall(r"label %([\w.]+)", jump.site.text)
