"""Barriers that only part of a work-group reaches."""

from __future__ import annotations

import re

from .evidence import Evidence
from .finding import Finding
from .log import Message

_CURE = (
    "Every work-item of a group must reach the same {0} the same number of times. Move it out of "
    "any if, loop or early return that depends on the work-item, and guard only the work around it."
)


def find_divergence(evidence: Evidence, messages: list[Message]) -> list[Finding]:
    """One finding at most: a group that is out of step meets every later barrier wrongly."""
    if not messages:
        return []
    first = messages[0]
    what = "barrier" if first.facts["what"] == "barrier" else "copy"
    actors = sorted(first.actors, key=lambda actor: actor.site.line)
    line, other = actors[0].site.line, actors[-1].site.line
    group = f"work-group {evidence.group(actors[0])}"
    if reached := re.search(r"Only (\d+) out of (\d+)", first.text):
        message = f"only {reached[1]} of the {reached[2]} work-items of {group} reach this {what}"
    elif actors[0].site == actors[-1].site:
        message = f"the work-items of {group} give this {what} different arguments"
    else:
        message = (
            f"some work-items of {group} wait at this {what} "
            f"while others wait at the one on {evidence.where(other)}"
        )
    more = len({m.actors[0].group for m in messages}) - 1
    if more and evidence.complete:
        message += f" (and {more:,} more group{'s' * (more > 1)})"
    cure = _CURE.format(what)
    return [evidence.finding("barrier-divergence", line, message, cure, related=[other])]
