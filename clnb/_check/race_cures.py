"""What the two sides of a race do, and so what would cure it."""

from __future__ import annotations

import itertools
import re

from .evidence import Evidence, Target
from .flow import addresses
from .guards import guards_of
from .log import Actor, Message, Site

_FENCES = {"local": (1, "CLK_LOCAL_MEM_FENCE"), "global": (2, "CLK_GLOBAL_MEM_FENCE")}


def across_groups(message: Message) -> bool:
    return message.actors[0].group != message.actors[1].group


def sides(evidence: Evidence, message: Message) -> list[Actor]:
    """The later line first, and on one line the reader."""
    return sorted(
        message.actors,
        key=lambda a: (-a.site.line, verb(a, message) != "reads", (a.work_item or ())[::-1]),
    )


def verb(actor: Actor, message: Message) -> str:
    text = actor.site.text
    if re.search(r"@_Z\d+atom", text):
        return "atomically updates"
    if message.facts["verbs"] == "Write-write" or re.match(r"store|.*@_Z\d+(vstore|write_)", text):
        return "writes"
    if re.search(r"= load |@_Z\d+(vload|read_)", text):
        return "reads"
    return "copies"  # a whole struct, or async_work_group_copy


def race_cure(evidence: Evidence, lead: Message, target: Target, every: list[Message]) -> str:
    first, second = sides(evidence, lead)
    late, early = first.site.line, second.site.line
    collisions = [m for m in every if m.facts["verbs"] == "Write-write" and len(_sites(m)) == 1]
    collides = any(_sites(m) <= _sites(lead) for m in collisions)
    verbs = verb(first, lead), verb(second, lead)
    if collides and (_is_update(evidence, lead) or verbs == ("writes", "reads")):
        return (
            "Others can write between one work-item's read and its write, so updates get lost. Use "
            "an atomic function such as atomic_add or atomic_max, or give each work-item its own "
            f"element of {target.name} and combine them afterwards."
        )
    if collides and target.space == "local" and not any(v.shape for v in target.variables):
        return (
            f"The whole work-group shares {target.name}. Leave out local to give each work-item "
            "its own, or let only one of them write it."
        )
    if collides:
        own = "work-group" if all(map(across_groups, collisions)) else "work-item"
        return f"Give each {own} its own element, or let only one of them write."
    if target.space == "global" and verbs == ("atomically updates", "writes"):
        return f"Give {target.name} its starting value in Python, before the launch."
    if {*verbs} == {"atomically updates", "reads"} and (
        cure := _read_beside_an_atomic(evidence, lead, target)
    ):
        return cure
    if target.space == "global" and "atomically updates" in verbs:
        return f"{target.name} is complete only once the launch ends. Use it in a second launch."
    if target.space == "global" and _is_chain(evidence, every):
        return (
            "No work-item can wait for the result of the one before it. Work out each element "
            f"from the inputs alone. If it is the old values of {target.name} that you want, keep "
            "them in a second array."
        )
    if across_groups(lead):
        return (
            "No barrier can order different work-groups. Write the results to another array "
            "than the one that is read, or split the kernel into two launches."
        )
    bit, flag = _FENCES[target.space]
    if target.space == "global" and not any(
        call.builtin.endswith(("barrier", "mem_fence")) for call in evidence.flow.instructions
    ):
        return (
            "Write the results to a second array, so that no work-item reads what another writes, "
            "or split the kernel into two launches."
        )
    functions = {i.function for i in map(evidence.flow.at, _sites(lead)) if i}
    if len(functions) > 1:
        return (
            f"Put barrier({flag}) between the two, where every work-item of the group reaches it."
        )
    calls = [i for i in evidence.flow.instructions if early <= i.site.line <= late]
    between = [call for call in calls if call.builtin in ("barrier", "work_group_barrier")]
    if not between and (fences := [call for call in calls if call.builtin.endswith("mem_fence")]):
        return (
            f"The {fences[0].builtin} on {evidence.where(fences[0].site.line)} makes no work-item "
            f"wait. Use barrier({flag})."
        )
    if between and not any(_fence(barrier.site) & bit for barrier in between):
        return (
            f"The barrier on {evidence.where(between[0].site.line)} does not cover "
            f"{target.space} memory. Give it {flag}."
        )
    if between:
        return (
            f"The loop comes round to {evidence.where(early)} while others are still on "
            f"{evidence.where(late)}. Add barrier({flag}) at the end of the loop's body."
        )
    if early == late:
        return (
            f"In a loop, end each pass with barrier({flag}). If the race is within one pass, read "
            "into a private variable, wait at a barrier, and only then write."
        )
    return (
        f"Put barrier({flag}) between {evidence.where(early)} and {evidence.where(late)}, "
        "where every work-item of the group reaches it."
    )


def _read_beside_an_atomic(evidence: Evidence, message: Message, target: Target) -> str:
    """The cure where the read is part of the update; empty where it wants the final value."""
    flow = evidence.flow
    reader, updater = sorted(message.actors, key=lambda actor: verb(actor, message) != "reads")
    read, atomic = flow.at(reader.site), flow.at(updater.site)
    if read is None or atomic is None:
        return ""
    gap = f"Others can change {target.element} between the plain read and {atomic.builtin}."
    tested = any(read in guard.smaller + guard.larger for guard in guards_of(flow, atomic))
    if atomic.builtin.endswith("_xchg") and (tested or read in flow.feeding(atomic.operands[1:])):
        example = "atomic_max or atomic_min" if tested else "atomic_add"
        return f"{gap} Use one atomic that does it all, such as {example}."
    indexes = any(
        read in flow.feeding(addresses(i)) for i in flow.instructions if i.opcode == "store"
    )
    counts = re.search("_(inc|dec|add|sub)$", atomic.builtin)
    if tested or (counts and indexes):
        return (
            f"{gap} In place of the read, use the value that {atomic.builtin} returns: what was "
            "there just before this work-item's update."
        )
    return ""


def _is_chain(evidence: Evidence, messages: list[Message]) -> bool:
    """Whether each result is made from those of earlier work-items only, as a running total is."""
    if any(call.builtin.endswith("barrier") for call in evidence.flow.instructions):
        return False
    for message in messages:
        ids = {verb(actor, message): actor.work_item for actor in message.actors}
        reader, writer = ids.get("reads"), ids.get("writes")
        if reader is None or writer is None or reader[::-1] < writer[::-1]:
            return False
    examples = {frozenset(_sites(message)): message for message in messages}
    return any(_is_update(evidence, message) for message in examples.values())


def _is_update(evidence: Evidence, message: Message) -> bool:
    """Whether what is written depends on what is read."""
    both = [i for i in map(evidence.flow.at, _sites(message)) if i]
    return any(
        read in evidence.flow.feeding(write.operands[:1])
        for read, write in itertools.permutations(both, 2)
        if read.opcode == "load" and write.opcode == "store"
    )


def _sites(message: Message) -> set[Site]:
    return {actor.site for actor in message.actors}


def _fence(barrier: Site) -> int:
    flags = re.search(r"\(i32 (?:noundef )?(\d+)", barrier.text)
    return int(flags[1]) if flags else -1
