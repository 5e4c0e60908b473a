"""Plain reads that may stand beside an atomic, because a stale value cannot change the result."""

import functools

from .._simulator.builtins import compares_and_swaps
from .._simulator.flow import Block, Site
from .dataflow import Dataflow, builtin, operands
from .guards import ordering

_EXTREMES = {
    f"{prefix}_{which}{suffix}": which
    for prefix in ("atomic", "atom", "atomic_fetch")
    for which in ("min", "max")
    for suffix in ("", "_explicit")
}
_HARMLESS_CALLS = ("get_", "llvm.fmuladd", "convert_", "abs", "fabs")


@functools.lru_cache(32)
def stale_reads(data: Dataflow) -> dict[Site, str]:
    """Each such read's role: "guess", "before-min" or "before-max"."""
    roles: dict[Site, str] = {}
    for site in data.sites:
        if compares_and_swaps(site.instruction):
            roles |= dict.fromkeys(_guesses(data, site), "guess")
    if any(builtin(site) in _EXTREMES for site in data.sites):
        for site in data.sites:
            if site.instruction.opcode == "load" and not data.variable(site):
                found = {_skips(data, site, *use) for use in _final_uses(data, site)}
                if found in ({"min"}, {"max"}):
                    roles[site] = f"before-{found.pop()}"
    return roles


def _guesses(data: Dataflow, swap: Site) -> list[Site]:
    """The reads of what a compare-and-swap expects, which it then verifies."""
    expected = operands(swap, 1, 2)
    if "compare" in builtin(swap):  # it takes a pointer to that value
        places = data.bases(expected)
        stores = [site for site in data.sites if site.instruction.opcode == "store"]
        expected = [operands(store)[0] for store in stores if data.touched(store) & places]
    return data.feeding(expected)


def _final_uses(data: Dataflow, read: Site) -> list[tuple[Site, Site]]:
    """Each instruction that does more than move the value, with the one that it gets it from."""
    uses, carriers = [], [read]
    for carrier in carriers:
        for user in data.users(carrier):
            if variable := data.variable(user):
                loads = [one for one in data.users(variable) if one.instruction.opcode == "load"]
                carriers += [load for load in loads if load not in carriers]
            else:
                uses.append((user, carrier))
    return uses


def _skips(data: Dataflow, read: Site, test: Site, carrier: Site) -> str:
    """For `if (x > *best) atomic_max(best, x)`, gives "max". The test must decide nothing else."""
    users = data.users(test)
    if not ordering(test) or [user.instruction.opcode for user in users] != ["br"]:
        return ""
    left, right = operands(test)
    on_the_right = data.maker(right) is carrier
    wanted = [data.expression(one) for one in (operands(read)[0], left if on_the_right else right)]
    branch = users[0].block
    ways = [_effects(data, way, data.flow.post_dominators[branch]) for way in branch.successors]
    larger, smaller = ways if (ordering(test) == ">") == on_the_right else ways[::-1]
    which = "max" if larger else "min"
    same = all(
        _EXTREMES.get(builtin(update)) == which
        and not data.users(update)
        and [data.expression(one) for one in operands(update, 0, 2)] == wanted
        for update in larger + smaller
    )
    return which if same and bool(larger) != bool(smaller) else ""


def _effects(data: Dataflow, start: Block, end: Block | None) -> list[Site]:
    """What may change something, on the way from `start` until the ways of a branch meet."""
    blocks = [start] if start is not end else []
    for block in blocks:
        blocks += [one for one in block.successors if one is not end and one not in blocks]
    return [
        site
        for block in blocks
        for site in block.sites
        if site.instruction.opcode in ("store", "atomicrmw", "cmpxchg")
        or (builtin(site) and not builtin(site).startswith(_HARMLESS_CALLS))
    ]
