"""What to do about an index outside its array. Where the cause is unsure, a cure says less."""

from __future__ import annotations

import math
import re
from dataclasses import replace

from .evidence import Evidence, Target, size_of
from .flow import Flow, addresses
from .guards import Guard, guards_of, has_global_id
from .ir import Instruction
from .log import Message


def index_cure(evidence: Evidence, message: Message, target: Target) -> str:
    """`message` is the first case of an access that lands before or after `target`'s array."""
    flow, variable = evidence.flow, target.variables[0]
    access = flow.at(message.site)
    index = flow.feeding(addresses(access)) if access else []
    guards = guards_of(flow, access) if access else []
    below = target.offset < 0
    edge = replace(target, offset=0 if below else size_of(variable) - 1).element
    limit = f"The {'first' if below else 'last'} element is {edge}."

    if chained := next((guard for guard in guards if guard.chained), None):
        return (
            f"The test on {evidence.where(chained.line)} chains two comparisons, and C compares "
            'the first one\'s result, 0 or 1. Join them with &&, as in "0 <= k && k < n".'
        )
    if 0 < (1 << 32) - target.offset // variable.element_bytes < 1 << 16:
        return "An unsigned index has gone below zero and wrapped round. Use int, and guard it."
    if below and any(_may_keep_a_sign(evidence, step) for step in index):
        return "C's % keeps the sign: -1 % n is -1. To wrap round, add n first: (i + n) % n."
    if data := _arrays_read(evidence, index):
        advice = "check its range before using it"
        for test in guards:
            if data[0] in _arrays_read(evidence, test.smaller + test.larger):
                advice = f"the test on {evidence.where(test.line)} lets this one through"
        return f"{limit} The index comes from the data in {data[0]}: {advice}."
    # Only a guard on the side that was overrun counts.
    guard = next((g for g in guards if _bounds(g, below, variable.space)), None)
    if below:
        if guard:
            return f"{limit} {_lets_through(evidence, guard)}"
        if any(step.builtin in ("clamp", "max") for step in index):
            return f"{limit} Check the index arithmetic."
        if variable.space == "local":
            return (
                "Each group has only its own tile. Skip the work-items at its edges, or give it "
                "room for the neighbours (a halo) and shift the index past that."
            )
        return "Skip the work-items at the edges, or keep the index in with clamp(index, 0, n - 1)."

    count, group = math.prod(variable.shape), math.prod(evidence.sample.local_size)
    if variable.space == "local" and count < group and not guard:
        grow = "Pass a larger clnb.local(count)" if variable.parameter is not None else ""
        return (
            f"A work-group has {group} work-items. "
            f"{grow or f'Make {variable.name} larger'}, or use a smaller local_size."
        )
    if variable.space == "local" and has_global_id(index):
        return f"{limit} Index local memory with get_local_id, and check any offset added to it."
    width = max(int(message.facts["size"]) // variable.element_bytes, 1)
    passed = variable.parameter is not None and variable.space != "local"
    if passed and (_rank(evidence, message) + 1) * width > count:  # a spare work-item
        if guard:
            return f"{limit} {_lets_through(evidence, guard)}"
        return _too_many(evidence, count, width)
    if access and re.fullmatch(r"v(load|store)\d+", access.builtin):
        return (
            f"{limit} The offset of {access.builtin} counts whole vectors: an offset of 1 starts "
            f"at element {width}."
        )
    if added := _added(evidence, message, target):
        return f'{limit} Check the "+ {added}" in the index.'
    size = ", and the size of the array that you pass" * (variable.parameter is not None)
    return f"{limit} Check the index arithmetic{size}."


def _bounds(guard: Guard, below: bool, space: str) -> bool:
    side = guard.larger if below else guard.smaller
    local = space == "local" and any(step.builtin == "get_local_id" for step in side)
    return local or has_global_id(side)


def _lets_through(evidence: Evidence, guard: Guard) -> str:
    return (
        f"The guard on {evidence.where(guard.line)} lets this work-item through: check it against "
        "the index."
    )


def _too_many(evidence: Evidence, count: int, width: int) -> str:
    size = evidence.sample.global_size
    launched = math.prod(size)
    if launched > count or width == 1:
        guard = "if (i < n)" if len(size) == 1 else "if (x < width && y < height)"
        return (
            f"The launch has {launched} work-items. Pass the size to the kernel and guard with "
            f'"{guard}", or launch fewer.'
        )
    return (
        f"Each work-item moves {width} elements, so {count // width} are enough, and the "
        f"launch has {launched}. Launch fewer, or guard the rest."
    )


def _rank(evidence: Evidence, message: Message) -> int:
    """How many work-items come before this one, by rows or by columns, whichever is more."""
    if (simulated := message.actors[0].work_item) is None:
        return 0
    axes = list(zip(evidence.sample.work_item(simulated), evidence.sample.global_size, strict=True))
    return max(
        sum(position * math.prod(n for _, n in order[:d]) for d, (position, _) in enumerate(order))
        for order in (axes, axes[::-1])
    )


def _added(evidence: Evidence, message: Message, target: Target) -> int:
    """The number at the end of an index such as a[i + 1], if without it the index would fit."""
    variable, place = target.variables[0], evidence.place(message.site.line)
    pattern = rf"\b{re.escape(variable.name)}\s*\[[^\[\]]*\+\s*(\d+)\s*\]"
    beyond = target.offset // variable.element_bytes - math.prod(variable.shape)
    numbers = map(int, re.findall(pattern, place.text if place else ""))
    return max((n for n in numbers if n > beyond and len(variable.shape) == 1), default=0)


def _arrays_read(evidence: Evidence, steps: list[Instruction]) -> list[str]:
    return [
        variable.name
        for step in steps
        if step.opcode == "load"
        for variable in evidence.touched(step.site)
        if variable.space == "global"
    ]


def _may_keep_a_sign(evidence: Evidence, step: Instruction) -> bool:
    """Whether this is a % of something that may be negative, with no divisor added first."""
    if step.opcode != "srem":
        return False
    flow = evidence.flow
    dividend = flow.feeding(step.operands[:1])
    signed = any(re.search(r"= (add|sub) nsw ", i.site.text) for i in dividend)
    wrapped = _operand(flow, step, 1) in _terms(flow, step, 0)
    return (signed or bool(_arrays_read(evidence, dividend))) and not wrapped


def _terms(flow: Flow, user: Instruction, position: int) -> list[str | None]:
    """The variables and constants that are added up in one operand."""
    maker = flow.made_by(user.operands[position])
    if maker is None or maker.opcode not in ("add", "sub"):
        return [_operand(flow, user, position)]
    return _terms(flow, maker, 0) + (_terms(flow, maker, 1) if maker.opcode == "add" else [])


def _operand(flow: Flow, user: Instruction, position: int) -> str | None:
    """A name that is the same for each use of one variable, or of one constant."""
    value = user.operands[position]
    if value is None:
        return user.site.text.split(",")[position].split()[-1]
    maker = flow.made_by(value)
    return maker.operands[0] if maker and maker.opcode == "load" else value
