"""Reads and writes outside an array."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace

from . import pixels
from .evidence import Evidence, Target, clusters, size_of
from .finding import Finding
from .log import Message, Site
from .overrun_cures import index_cure

KINDS = ("invalid", "index", "misaligned")
_MAX_NOTES = 4


@dataclass(frozen=True)
class _Overrun:
    """Everything that one instruction did wrong, told by its first case."""

    first: Message
    what: str
    cure: str
    name: str
    count: int
    work_items: frozenset[Hashable]
    writes: bool

    @property
    def line(self) -> int:
        return self.first.site.line


def find_overruns(evidence: Evidence, messages: list[Message]) -> list[Finding]:
    by_site: dict[Site, list[Message]] = defaultdict(list)
    for message in messages:
        by_site[message.site].append(message)
    overruns = [_explain(evidence, group) for group in by_site.values()]
    return [_finding(evidence, group) for group in clusters(overruns, _same_bug)]


def _same_bug(overrun: _Overrun) -> list[Hashable]:
    # A missing guard fails for the same work-items everywhere; a stencil fails on every side.
    reading = [] if overrun.writes else [("reads", overrun.name)]
    return [overrun.line, overrun.work_items, *reading]


def _finding(evidence: Evidence, overruns: list[_Overrun]) -> Finding:
    lead = min(overruns, key=lambda overrun: (overrun.line, not overrun.writes))
    others = {(o.line, o.name, o.what): o for o in overruns if o is not lead}
    rest = sorted(others.values(), key=lambda overrun: overrun.line)
    beside = sorted({o.name for o in rest if o.line == lead.line} - {lead.name})
    notes = [f"The same line also goes outside {' and '.join(beside)}."] if beside else []
    rest = [o for o in rest if o.line != lead.line or o.name == lead.name]
    rest = [o for o in rest if o.first.facts.get("address") != lead.first.facts.get("address", "")]
    notes += [
        f"Also {evidence.where(o.line)}: {evidence.who(o.first.actors[0])} {o.what}."
        for o in rest[:_MAX_NOTES]
    ]
    if len(rest) > _MAX_NOTES:
        notes.append(f"And {len(rest) - _MAX_NOTES} more like these.")
    message = f"{evidence.who(lead.first.actors[0])} {lead.what}{evidence.and_more(lead.count)}"
    related = [o.line for o in rest[:_MAX_NOTES]]
    return evidence.finding(
        "out-of-bounds", lead.line, message, lead.cure, notes=notes, related=related
    )


def _explain(evidence: Evidence, messages: list[Message]) -> _Overrun:
    site = messages[0].site
    variables = evidence.touched(site)
    kinds = {message.kind for message in messages}
    # An address says more than an index, unless there is more than one index.
    nested = any(len(variable.shape) > 1 for variable in variables)
    kind = "index" if nested and "index" in kinds else min(kinds, key=KINDS.index)
    messages = [message for message in messages if message.kind == kind]
    writes = site.text.startswith("store") or any(m.facts.get("verb") == "write" for m in messages)
    verb, first = "writes" if writes else "reads", messages[0]
    work_items = frozenset(message.actors[0].work_item for message in messages)
    name = " or ".join(variable.name for variable in variables) or "an array"
    if pixels.is_signal(first):
        name, what, cure = pixels.explain(evidence, first)
    elif kind == "invalid":
        target = evidence.target(first)
        name = target.name
        what, cure = _outside(evidence, first, target, verb)
    elif kind == "index":
        index, length = int(first.facts["index"]), int(first.facts["length"])
        shape = f" ({' × '.join(map(str, variables[0].shape))})" * (nested and len(variables) == 1)
        what = f"{verb} {name}{shape} at index {index} of a dimension that has {length} elements"
        cure = f"Keep each index within its own dimension: here from 0 to {length - 1}."
    else:
        what = f"{verb} {name} at an address that is not a multiple of the size of the type used"
        cure = "Use vloadn and vstoren in place of a cast to a wider pointer type."
    cases = {
        (m.actors[0].work_item, m.facts.get("address"), m.facts.get("index")) for m in messages
    }
    return _Overrun(first, what, cure, name, len(cases), work_items, writes)


def _outside(evidence: Evidence, message: Message, target: Target, verb: str) -> tuple[str, str]:
    """What the work-item did, and the cure."""
    variable = target.variable
    if variable is None:
        what = f"{verb} {target.space} memory that belongs to no array"
        return what, "Check that the pointer is set, and that the index is in range."
    entry = {} if variable.parameter is None else evidence.log.layout[variable.parameter]
    if "pixels" in entry:
        size = " × ".join(map(str, entry["pixels"]))
        return (
            f"{verb} a pixel outside the image {variable.name}, which is {size}",
            "Compare the coordinates with get_image_width and get_image_height first"
            + ("." if verb == "writes" else ", or read with a sampler that clamps."),
        )
    if variable.parameter is not None and not entry:
        what = f"{verb} {target.element}, but {variable.name} is None (a null pointer)"
        return what, f'Pass an array, or guard with "if ({variable.name})".'

    last = replace(target, offset=target.offset + int(message.facts["size"]) - 1).element
    span = target.element if last == target.element else f"{target.element} to {last}"
    count = math.prod(variable.shape)
    cure = index_cure(evidence, message, target)
    if target.offset < 0:
        return f"{verb} {span}, before the start of {target.name}", cure
    what = f"{verb} {span}, but {target.name} has {count} element{'s' * (count != 1)}"
    if len({size_of(v) for v in target.variables}) > 1:
        what = f"{verb} {span}, past its end"
    return what, cure
