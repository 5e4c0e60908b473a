"""One finding for each bug: causes are kept and their consequences dropped."""

from __future__ import annotations

from . import overruns, unset
from .barriers import find_divergence
from .evidence import Evidence
from .finding import Finding
from .ir import Variable
from .log import Message
from .races import find_races


def diagnose(evidence: Evidence) -> list[Finding]:
    def variables(messages: list[Message]) -> set[Variable]:
        sites = {actor.site for message in messages for actor in message.actors}
        return {variable for site in sites for variable in evidence.touched(site)}

    divergent = evidence.messages("divergence")
    outside = evidence.messages(*overruns.KINDS)
    races = evidence.messages("race")

    spoiled = variables(outside) | variables(races)
    if divergent:
        everything = (*evidence.flow.module.variables.values(), *evidence.arguments)
        spoiled |= {variable for variable in everything if variable and variable.space == "local"}
        races = [race for race in races if race.actors[0].group != race.actors[1].group]
    unset_findings = unset.find_unset(evidence, evidence.messages(*unset.KINDS), spoiled)

    # An index that is itself garbage lands anywhere.
    wild = {m.site for m in evidence.messages("unset-index") if "_image" not in m.site.text}
    if unset_findings or any(message.site not in wild for message in outside):
        outside = [message for message in outside if message.site not in wild]
        races = [race for race in races if not wild & {actor.site for actor in race.actors}]
    # An index past the end of one row lands in the next, which is another work-item's.
    spilling = {message.site for message in outside if message.kind == "index"}
    races = [race for race in races if not spilling & {actor.site for actor in race.actors}]

    findings = [
        *overruns.find_overruns(evidence, outside),
        *find_divergence(evidence, divergent),
        *find_races(evidence, races),
        *unset_findings,
    ]
    return sorted(findings, key=lambda finding: (finding.file or "", finding.line or 0))
