"""Arguments outside a function's domain, where most devices still give what was meant."""

from collections.abc import Iterator

from ..finding import Finding
from .run import CheckedRun, Example


def unportable_results(run: CheckedRun) -> Iterator[Finding]:
    for event in run.watch.unportable_uses:
        case = Example(event.site, int(event.lanes.items[0]))
        message = f"{run.who(case.item)} {event.facts['what']}"
        yield run.warning("unportable", case, message, event.facts["cure"])
