"""One finding for each bug: causes are kept and their consequences dropped."""

from . import overruns, unset
from .barriers import find_divergence
from .bug import Bug
from .conflicts import Race
from .evidence import Evidence
from .races import find_races
from .undefined import find_undefined
from .watch import BugObserver


def diagnose(evidence: Evidence, watch: BugObserver, races: list[Race]) -> list[Bug]:
    """What is more likely a cause comes first."""
    faults = list(watch.faults.values())
    outside = [tally for tally in faults if tally.first.kind in overruns.KINDS]
    undefined = [tally for tally in faults if tally not in outside]
    divergence = find_divergence(evidence, watch)

    # An overrun or a race is reason enough for an element to be unset.
    spoiled = {tally.first.region for tally in outside}
    spoiled |= {race.region for race in races if not race.harmless}
    unawaited = {tally.first.site for tally in undefined if tally.first.kind == "never-waited"}
    if divergence or unawaited:
        spoiled |= {region for region in evidence.regions if region.space == "local"}
    if divergence:
        races = [race for race in races if race.across_groups]
        undefined = [tally for tally in undefined if not tally.first.site.block.waits]
    if spoiled:  # their garbage may be what is outside a function's domain
        undefined = [tally for tally in undefined if tally.first.kind != "domain"]
    variables = {region.variable for region in spoiled if region and region.variable}
    unset_bugs = unset.find_unset(evidence, watch, variables)

    # An index that is itself garbage lands anywhere.
    wild = {site for site, use, _ in watch.unset_uses if use == "index"}
    if unset_bugs or any(tally.first.site not in wild for tally in outside):
        outside = [tally for tally in outside if tally.first.site not in wild]
        races = [race for race in races if not wild & race.sites]
    # An index past the end of one row lands in the next, which is another work-item's.
    spilling = {tally.first.site for tally in outside if tally.first.kind == "index"}
    races = [race for race in races if not spilling & race.sites]
    races = [race for race in races if race.earlier.site not in unawaited]

    return [
        *divergence,
        *overruns.find_overruns(evidence, outside),
        *find_races(evidence, races),
        *unset_bugs,
        *map(Bug, find_undefined(evidence, undefined)),
    ]
