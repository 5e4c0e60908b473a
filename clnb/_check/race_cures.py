"""What the two sides of a race do, and so what would cure it."""

import itertools

from .._clang import ir
from .._simulator.flow import Site
from .conflicts import FENCES, Race
from .dataflow import addresses, builtin, operands
from .elements import Elements
from .evidence import Evidence
from .guards import branches_to
from .mixed_ids import collision_cure


def race_cure(evidence: Evidence, races: list[Race], harmless: list[Race]) -> str:
    """`races` are all of one bug, and the first is the one that is shown."""
    lead = races[0]
    array, verbs, shared = Elements(lead.region), lead.verbs, lead.region.space != "local"
    collisions = [race for race in races if _collides(evidence, race)]
    collides = any(race.sites <= lead.sites for race in collisions)
    updates = _is_update(evidence, lead)
    writer = next((side.site for side in lead.sides if side.verb == "writes"), None)
    shares = writer if collides or updates else None
    if shares and (cure := collision_cure(evidence, shares, lead.region, updates)):
        return cure
    # Work-items that all add 1 at once write the same value.
    if (collides and verbs == ("writes", "reads")) or (
        updates and (collides or any(race.sites <= lead.sites for race in harmless))
    ):
        return _lost_updates(array)
    if collides and not shared and not array.shape:
        return (
            f"The whole work-group shares {array.name}. Leave out local to give each work-item "
            "its own, or let only one of them write it."
        )
    if collides:
        own = "work-group" if all(race.across_groups for race in collisions) else "work-item"
        return f"Give each {own} its own element, or let only one of them write."
    if shared and verbs == ("atomically updates", "writes"):
        return f"Give {array.name} its starting value in Python, before the launch."
    if {*verbs} == {"atomically updates", "reads"} and (cure := _beside_an_atomic(evidence, lead)):
        return cure
    if shared and "atomically updates" in verbs:
        return f"{array.name} is complete only once the launch ends. Use it in a second launch."
    if shared and _is_chain(evidence, races):
        return (
            "No work-item can wait for the result of the one before it. Work out each element "
            f"from the inputs alone. If it is the old values of {array.name} that you want, keep "
            "them in a second array."
        )
    unordered = lead.across_groups or (shared and not evidence.data.calls("barrier", "mem_fence"))
    if unordered and verbs == ("writes", "writes"):
        return "Give each work-item its own element, or let only one of them write."
    if lead.across_groups:
        return (
            "No barrier can order different work-groups. Write the results to another array "
            "than the one that is read, or split the kernel into two launches."
        )
    if unordered:
        return (
            "Write the results to a second array, so that no work-item reads what another writes, "
            "or split the kernel into two launches."
        )
    return _barrier_cure(evidence, lead)


def _lost_updates(array: Elements) -> str:
    cure = (
        "Others can write between one work-item's read and its write, so updates get lost. Use "
        "an atomic function such as atomic_add or atomic_max, or give each work-item its own "
        f"element of {array.name} and combine them afterwards."
    )
    floats = " Those two take only integers: for a float, retry with atomic_cmpxchg in a loop."
    return cure + floats * (array.type.kind == "float")


def _barrier_cure(evidence: Evidence, race: Race) -> str:
    space = race.region.space if race.region.space in FENCES else "global"
    flag = f"CLK_{space.upper()}_MEM_FENCE"
    late, early = (side.site.line for side in race.sides)
    if len({site.frame.function for site in race.sites}) > 1:
        return (
            f"Put barrier({flag}) between the two, where every work-item of the group reaches it."
        )
    waits = evidence.data.calls("barrier", "mem_fence")
    waits = [call for call in waits if any(early <= s.line <= late for s in (call, *call.calls))]
    between = [call for call in waits if builtin(call) in ("barrier", "work_group_barrier")]
    if waits and not between:
        name, where = builtin(waits[0]), evidence.where(waits[0].line)
        if name == "sub_group_barrier":
            return f"The {name} on {where} orders only one sub-group. Use barrier({flag})."
        return f"The {name} on {where} makes no work-item wait. Use barrier({flag})."
    if between and not any(_flags(barrier) & FENCES[space] for barrier in between):
        return (
            f"The barrier on {evidence.where(between[0].line)} does not cover {space} memory. "
            f"Give it {flag}."
        )
    if between and all(site.block.loop for site in race.sites):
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


def _collides(evidence: Evidence, race: Race) -> bool:
    """Whether one write sends work-items to one element, in a way that no barrier would cure."""
    if race.verbs != ("writes", "writes") or len(race.sites) > 1:
        return False
    index = evidence.data.feeding(addresses(race.sides[0].site))
    return race.at_once or race.across_groups or bool(evidence.arrays_read(index))


def _beside_an_atomic(evidence: Evidence, race: Race) -> str:
    """The cure where the read is part of the update; empty where it wants the final value."""
    data = evidence.data
    read, atomic = (side.site for side in sorted(race.sides, key=lambda s: s.verb != "reads"))
    name, element = builtin(atomic) or "the atomic", Elements(race.region).at(race.offset)
    gap = f"Others can change {element} between the plain read and {name}."
    tested = any(read in data.feeding(operands(branch)) for branch, _ in branches_to(data, atomic))
    passed_on = read in data.feeding(operands(atomic, 1))
    if name.endswith("_xchg") and (tested or passed_on):
        example = "atomic_max or atomic_min" if tested else "atomic_add"
        return f"{gap} Use one atomic that does it all, such as {example}."
    if passed_on:
        return f"{gap} Use one atomic that does it all, such as atomic_add."
    stores = [site for site in data.sites if site.instruction.opcode == "store"]
    indexes = any(read in data.feeding(addresses(store)) for store in stores)
    if tested or (name.endswith(("_inc", "_dec", "_add", "_sub")) and indexes):
        return (
            f"{gap} In place of the read, use the value that {name} returns: what was "
            "there just before this work-item's update."
        )
    return ""


def _is_chain(evidence: Evidence, races: list[Race]) -> bool:
    """Whether each result is made from those of earlier work-items only, as a running total is."""
    for race in races:
        items = {side.verb: side.item for side in race.sides}
        if items.keys() != {"reads", "writes"} or items["reads"] < items["writes"]:
            return False
    return not evidence.data.calls("barrier") and any(_is_update(evidence, one) for one in races)


def _is_update(evidence: Evidence, race: Race) -> bool:
    """Whether what is written depends on what is read."""
    return any(
        read.site in evidence.data.feeding(operands(write.site, 0, 1))
        for read, write in itertools.permutations(race.sides)
        if (read.verb, write.verb) == ("reads", "writes")
    )


def _flags(barrier: Site) -> int:
    given = barrier.instruction.operands[0]
    return int(given.value) if isinstance(given, ir.Number) else -1
