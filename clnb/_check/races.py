"""Two work-items at one element, one of them writing, with nothing to order them."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Hashable

from .evidence import Evidence, clusters
from .finding import Finding
from .log import Actor, Message, Site
from .race_cures import across_groups, race_cure, sides, verb


def find_races(evidence: Evidence, messages: list[Message]) -> list[Finding]:
    by_pair: dict[frozenset[Site], list[Message]] = defaultdict(list)
    for message in messages:
        by_pair[frozenset(actor.site for actor in message.actors)].append(message)
    pairs = [
        group
        for sites, group in by_pair.items()
        if not (_is_retry_loop(evidence, sites) or _is_shortcut(evidence, sites))
    ]

    def same_bug(group: list[Message]) -> list[Hashable]:
        return [(group[0].facts["space"], actor.site.line) for actor in group[0].actors]

    return [_finding(evidence, cluster) for cluster in clusters(pairs, same_bug)]


def _is_retry_loop(evidence: Evidence, sites: frozenset[Site]) -> bool:
    """A plain read is safe if it is only the guess that a compare-and-swap then verifies."""
    instructions = [evidence.flow.at(site) for site in sites]
    if not any(i and i.builtin.startswith("atom") for i in instructions):
        return False
    return any(
        read and read.opcode == "load" and read in evidence.flow.feeding(swap.operands[1:2])
        for swap in evidence.flow.instructions
        if swap.builtin.endswith("cmpxchg")
        for read in instructions
    )


def _is_shortcut(evidence: Evidence, sites: frozenset[Site]) -> bool:
    """In "if (x > *best) atomic_max(best, x)", a stale read costs only a needless update."""
    instructions = [i for i in map(evidence.flow.at, sites) if i]
    return any(
        re.search(rf"label %{re.escape(update.block)}\b(?!\.)", branch.site.text)
        and read in evidence.flow.feeding(branch.operands[:1])
        for read, update in itertools.permutations(instructions, 2)
        if read.opcode == "load" and re.fullmatch("atom(ic)?_(min|max)", update.builtin)
        if read.site.line <= update.site.line and read.block != update.block
        for branch in evidence.flow.instructions
        if branch.opcode == "br" and branch.function == update.function
    )


def _finding(evidence: Evidence, pairs: list[list[Message]]) -> Finding:
    def rank(message: Message) -> tuple[object, ...]:
        lines = sorted(actor.site.line for actor in message.actors)
        # A race across groups comes first, because no barrier can cure it.
        return not across_groups(message), message.facts["verbs"], lines

    def example(group: list[Message]) -> Message:
        best = min(map(rank, group))
        return min(
            (message for message in group if rank(message) == best),
            key=lambda m: (min(a.group[::-1] for a in m.actors), m.address, _order(m)),
        )

    examples = sorted(map(example, pairs), key=rank)
    lead = examples[0]
    first, second = sides(evidence, lead)
    target = evidence.target(lead)
    message = _sentence(evidence, lead)
    names = sorted({evidence.target(other).name for other in examples} - {target.name})
    notes = [f"The same happens to {' and '.join(names)}."] if names else []
    one, two = ({v.name for v in evidence.touched(actor.site)} for actor in lead.actors)
    cure = race_cure(evidence, lead, target, [m for group in pairs for m in group])
    if len(one) == len(two) == 1 and one != two and target.space == "global":
        cure = f"{' and '.join(sorted(one | two))} are one array in this call. Pass two."
        notes = [] if {*names} <= one | two else notes
    return evidence.finding(
        "race",
        first.site.line,
        message,
        cure,
        other=second.site.line,
        notes=notes,
        related=[actor.site.line for other in examples for actor in other.actors],
    )


def _order(message: Message) -> list[tuple[int, ...]]:
    return sorted((actor.work_item or ())[::-1] for actor in message.actors)


def _sentence(evidence: Evidence, message: Message) -> str:
    first, second = sides(evidence, message)
    target = evidence.target(message)
    variable = target.variable
    element = target.element
    if variable and variable.parameter is not None:
        pixels = evidence.log.layout[variable.parameter].get("pixels")
        element = f"a pixel of {variable.name}" if pixels else element

    def who(actor: Actor) -> str:
        named = actor.work_item is not None and across_groups(message)
        return evidence.who(actor) + (f" (group {evidence.group(actor)})" if named else "")

    where = "" if not second.site.line else f" on {evidence.where(second.site.line)}"
    if first.site.line == second.site.line:
        where = " on the same line"
    if verb(first, message) == verb(second, message) == "writes":
        return f"{who(first)} writes {element} while {who(second)} writes another value{where}"
    return (
        f"{who(first)} {verb(first, message)} {element} "
        f"while {who(second)} {verb(second, message)} it{where}"
    )
