"""One run of a launch under the checker's observers."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from .._launch.simulation import Simulation
from .._simulator.events import Observer
from .._simulator.values import Array
from .bug import Bug
from .diagnosis import diagnose
from .evidence import Evidence
from .race_watch import RaceWatch
from .restrict import RestrictWatch
from .watch import BugObserver


class Examination:
    """`options` are those of `engine.run`. `evidence` is None if the kernel could not be run."""

    def __init__(
        self,
        simulation: Simulation,
        groups: Array,
        watch: BugObserver,
        observers: Iterable[Observer] = (),
        *,
        races: bool = True,
        paged: bool = True,
        **options: Any,
    ) -> None:
        self.simulation, self.watch, self.race_watch = simulation, watch, RaceWatch()
        self._restrict = RestrictWatch()
        watching: list[Observer] = [watch]
        if races:
            watching += [self.race_watch, self.race_watch.stale_reads, self._restrict]
        self.arguments = simulation.paged_copies() if paged else simulation.copies()
        self.result = simulation.run(
            self.arguments, groups=groups, observers=[*watching, *observers], **options
        )
        self.groups = groups
        complete = self.result.groups == simulation.grid.group_count
        self.evidence = Evidence(simulation, watch.setting, complete) if watch.setting else None

    @cached_property
    def bugs(self) -> list[Bug]:
        if self.evidence is None:
            return []
        bugs = diagnose(self.evidence, self.watch, self.race_watch.races())
        return [*bugs, *map(Bug, self._restrict.findings(self.evidence))]
