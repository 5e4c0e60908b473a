"""Values that are used before anything has set them.

The simulator notices where such a value has an effect. The variable at fault is found by walking
back from there.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

from .evidence import Evidence, clusters
from .finding import Finding
from .flow import is_copy
from .ir import Instruction, Variable
from .log import Message, Site

KINDS = ("unset-value", "unset-branch", "unset-index")


@dataclass(frozen=True)
class _Use:
    messages: list[Message]
    effect: str  # "result", "builtin" (the trail ends there) or "none" (it goes on, and is seen)
    inputs: set[Variable]  # all that the value may come from
    certain: list[Variable]  # plain variables that some path leaves unset
    possible: list[Variable]  # arrays, structs and local memory, which start unset

    @property
    def suspects(self) -> list[Variable]:
        return self.certain or self.possible


def find_unset(
    evidence: Evidence, messages: list[Message], spoiled: set[Variable]
) -> list[Finding]:
    """`spoiled` variables have an overrun or a race, which is reason enough for a bad value."""
    by_site: dict[tuple[Site, str], list[Message]] = defaultdict(list)
    for message in messages:
        by_site[message.site, message.kind].append(message)
    uses = [_trace_back(evidence, group) for group in by_site.values()]
    if not evidence.flow.instructions:  # no compiled form, so nothing to tell the uses apart
        return [_finding(evidence, use) for use in uses[:1] if not spoiled]
    uses = [use for use in uses if use.certain or (use.possible and not use.inputs & spoiled)]
    groups = clusters(uses, lambda use: [*use.suspects, use.messages[0].site.line])
    findings = []
    for group in groups:
        # Work-items past the end of the data often work on an unset tail that nobody then reads.
        effects = {"result" if use.certain else use.effect for use in group}
        if effects != {"none"}:
            finding = _finding(evidence, group[0])
            findings.append(replace(finding, _may_be_harmless="result" not in effects))
    return findings


def _effect(evidence: Evidence, use: Instruction, message: Message) -> str:
    if message.kind == "unset-branch":
        return "builtin" if use.opcode == "call" else "result"
    if message.kind == "unset-index":
        return "result"
    if is_copy(use):  # the simulator takes a struct's padding for a field
        to_global = any(variable.space == "global" for variable in evidence.flow.copied_to(use))
        return "result" if to_global and not evidence.flow.module.pads_structs else "none"
    return "none" if message.facts["space"] == "local" else "result"


def _trace_back(evidence: Evidence, messages: list[Message]) -> _Use:
    flow, kind = evidence.flow, messages[0].kind
    use = flow.at(messages[0].site)
    if use is None:
        return _Use(messages, "result", set(), [], [])
    values = use.operands
    if use.opcode == "store":
        values = values[1:2] if kind == "unset-index" else values[:1]
    reads = [i for i in flow.feeding(values) if i.opcode in ("load", "call")]
    if use.opcode == "call":  # an atomic update or a copy reads memory itself
        reads.insert(0, use)
    filled = set().union(*(flow.touched(i) for i in flow.instructions if _initialises(i)))
    # Oclgrind marks whatever comes from an image as unset at random, so only proof will do.
    noisy = any("image" in read.builtin for read in reads)
    inputs: set[Variable] = set()
    certain: dict[Variable, None] = {}
    possible: dict[Variable, None] = {}
    for read in reads:
        for variable in sorted(flow.touched(read), key=lambda v: (v.line, v.name)):
            inputs.add(variable)
            if not variable.name or variable.space in ("global", "constant") or variable in filled:
                continue
            if variable.space == "local" or not flow.is_plain(read):
                possible |= {} if noisy else {variable: None}
            elif flow.may_be_unset(read) and (not noisy or flow.is_never_set(read)):
                certain[variable] = None
    return _Use(messages, _effect(evidence, use, messages[0]), inputs, [*certain], [*possible])


def _initialises(instruction: Instruction) -> bool:
    """An initialiser list compiles to a memset, or to a copy of a constant."""
    if instruction.builtin == "async_work_group_strided_copy":  # the simulator loses track of it
        return True
    text = instruction.site.text
    return is_copy(instruction) and ("memset" in text or "@__const" in text)


def _finding(evidence: Evidence, use: _Use) -> Finding:
    first, suspects = use.messages[0], use.suspects[:3]
    use_site = evidence.flow.at(first.site)
    builtin = use_site.builtin if use_site else ""
    if first.kind == "unset-value":
        element = evidence.target(first).element
        action = f"gives {element} a value" if builtin else f"sets {element} to a value"
    elif first.kind == "unset-index":
        action = "uses an index"
    else:
        action = f"calls {builtin} with a value" if builtin else "takes a branch"
    names = " or ".join(variable.name for variable in suspects)
    origin = f"{names}, which has not been set" if names else "memory that has not been set"
    if any(variable.shape for variable in suspects):
        origin = f"an element of {origin}".replace(", which", " that")
    count = len({message.actors[0].work_item for message in use.messages})
    action = f"{action} that depends on {origin}"
    if use_site and is_copy(use_site):
        to = evidence.flow.copied_to(use_site)
        whole = " or ".join(variable.name for variable in suspects if variable not in to)
        action = f"copies {whole or 'a struct'}, which has a field that has not been set"
    elif builtin.startswith("atom") and first.kind == "unset-value" and not use.certain:
        action = f"updates {element}, which has not been set"
    message = f"{evidence.who(first.actors[0])} {action}{evidence.and_more(count)}"
    lines = [variable.line for variable in suspects]
    cure = _cure(evidence, suspects[0] if suspects else None)
    return evidence.finding("uninitialized", first.site.line, message, cure, related=lines)


def _cure(evidence: Evidence, variable: Variable | None) -> str:
    if variable is None:
        return "Give every variable a value before it is read."
    if variable.space == "local":
        return (
            f"Local memory does not start at zero. Have the work-items fill all of {variable.name} "
            "that will be read, then wait at a barrier."
        )
    if variable.shape and any(i.builtin.endswith("barrier") for i in evidence.flow.instructions):
        return (
            f"Each work-item has its own {variable.name}. If the group is meant to share it, "
            "declare it local. Otherwise set every element that is read."
        )
    if not variable.line:
        return "Make every path through the function end with a return."
    return (
        f"Variables do not start at zero. Give {variable.name} a value where it is declared, "
        f"on {evidence.where(variable.line)}."
    )
