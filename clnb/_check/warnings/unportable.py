"""Arguments outside a function's domain, where most devices still give what was meant."""

from collections.abc import Iterator

from ..._simulator.events import Fault, Observer
from ..finding import Finding
from .run import CheckedRun, Example


class UnportableWatch(Observer):
    def __init__(self) -> None:
        self.events: list[Fault] = []

    def unportable(self, event: Fault) -> None:
        self.events.append(event)


def unportable_results(run: CheckedRun, watch: UnportableWatch) -> Iterator[Finding]:
    for event in watch.events:
        case = Example(event.site, int(event.lanes.items[0]))
        message = f"{run.who(case.item)} {event.facts['what']}"
        yield run.warning("unportable", case, message, event.facts["cure"])
