"""The tests that decide whether an instruction runs, so that no cure asks for one that is there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .._simulator.flow import Block, Site
from .dataflow import Dataflow, builtin, operands


@dataclass(frozen=True)
class Guard:
    """A comparison that an instruction depends on: it runs where `smaller` is below `larger`."""

    line: int
    smaller: list[Site]  # what each side is computed from
    larger: list[Site]
    chained: bool  # as in 0 <= i < n
    of_loop: bool


def guards_of(data: Dataflow, site: Site) -> list[Guard]:
    """The nearest first."""
    guards = []
    for branch, true in branches_to(data, site):
        steps = data.feeding(operands(branch))
        if test := next(filter(ordering, steps), None):
            sides = [data.feeding([value]) for value in operands(test)]
            start = [step.instruction.opcode for step in sides[0][:2]]
            chained = start in (["zext", "icmp"], ["zext", "fcmp"])
            smaller, larger = sides if (ordering(test) == "<") == true else sides[::-1]
            of_loop = (loop := branch.block.loop) is not None and loop.first is branch.block
            guards.append(Guard(test.line, smaller, larger, chained, of_loop))
    return guards


def branches_to(data: Dataflow, site: Site) -> Iterator[tuple[Site, bool]]:
    """Each branch that leads to the site one way only, and whether that way is "true"."""
    for block in reversed(data.flow.blocks[: site.block.number]):
        if len(block.successors) == 2 and block.sites[-1].instruction.opcode == "br":
            true, false = (_leads_to(way, site.block) for way in block.successors)
            if true != false:
                yield block.sites[-1], true


def ordering(site: Site) -> str:
    """Whether a comparison is true for a smaller ("<") or a larger (">") left side."""
    if site.instruction.opcode not in ("icmp", "fcmp"):
        return ""
    return {"lt": "<", "le": "<", "gt": ">", "ge": ">"}.get(site.instruction.flags[-1][1:], "")


def has_global_id(sites: Iterable[Site]) -> bool:
    return any(builtin(site) in ("get_global_id", "get_group_id") for site in sites)


def _leads_to(start: Block, goal: Block) -> bool:
    """Within one pass of any loop."""
    pending = [start]
    for block in pending:
        if block.number < goal.number and not block.closes:
            pending += [one for one in block.successors if one not in pending]
    return goal in pending
