"""Check one launch within a budget, and say what the budget left out."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .._base.errors import Error
from .._base.progress import Progress
from .._base.words import byte_size, listed
from .._clang.compiler import CompileError
from .._launch.launch import Launch
from .._launch.simulation import Simulation, why_not_built
from .._simulator.engine import Limits, Result
from .._simulator.events import Observer
from . import stops
from .dataflow import is_atomic
from .diagnosis import diagnose
from .evidence import Evidence
from .finding import Finding
from .groups import choose_groups
from .race_watch import MOST_CELLS, RaceWatch
from .unset import may_pass_through_a_call
from .warnings.lookout import Lookout
from .warnings.run import Run
from .watch import CloserWatch, Watch
from .work_clock import WorkClock

MAX_BYTES = 1 << 30  # of a launch's arrays together, which are copied


@dataclass
class Inspection:
    findings: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # trouble of no kind that a finding has
    work_items: int = 0  # how many ran to their end
    may_hang: bool = False
    loop: str = ""  # a sentence about the loop that did not end
    has_atomics: bool = False
    results: list[Any] | None = None  # the simulator's arguments, if the whole launch ran


def inspect(
    launch: Launch,
    work_items: int,
    seconds: float,
    *,
    crashed: bool = False,
    reverse: bool = False,
    warn: bool = False,
    count_work: bool = False,
    progress: Progress | None = None,
) -> Inspection:
    """`launch` is not changed. Whatever the simulator cannot do is reported as unchecked.

    After it has `crashed`, lost arrays are taken as zeros, and races are beside the point.
    `reverse` gives later work-items the earlier turn at each atomic. `warn` asks for warnings.
    With `count_work`, `seconds` stands for an amount of work, which is the same on every machine.
    """
    name = launch.kernel.name
    try:
        simulation = Simulation(launch)
        if (nbytes := simulation.array_bytes) <= MAX_BYTES:
            options = crashed, reverse, warn, count_work, progress
            return _Inspector(simulation, work_items, seconds, *options).inspect()
        reason = f"its arrays take {byte_size(nbytes)}, and the limit is {byte_size(MAX_BYTES)}"
        gap = f"{name} was not checked: {reason}. Try smaller ones."
    except CompileError as error:
        gap = f"{name} was not checked. {why_not_built(error, launch)}"
    except MemoryError:
        gap = f"{name} was not checked: memory ran out. Try smaller arrays."
    except Error as error:
        gap = f"{name} does not run on the simulator. {error}"
    return Inspection(unchecked=[gap])


@dataclass
class _Inspector:
    simulation: Simulation
    work_items: int
    seconds: float
    crashed: bool
    reverse: bool
    warn: bool
    count_work: bool
    progress: Progress | None

    def __post_init__(self) -> None:
        self._groups = choose_groups(self.simulation.grid, self.work_items)
        self._sampled = len(self._groups) < self.simulation.grid.group_count

    def inspect(self) -> Inspection:
        watch = Watch()
        found = self._run(watch)
        if found.findings and not found.may_hang and may_pass_through_a_call(watch):
            closer = self._run(CloserWatch())
            return closer if closer.work_items >= found.work_items else found
        return found

    def _run(self, watch: Watch) -> Inspection:
        simulation, races = self.simulation, RaceWatch()
        self._done, self._done_at = 0, -math.inf
        arguments = simulation.copies()
        lookout = Lookout(simulation.launch) if self.warn else None
        observers: list[Observer] = [watch] if self.crashed else [watch, races]
        self._clock: Callable[[], float] = time.process_time
        if self.count_work:
            self._clock = clock = WorkClock()
            observers.append(clock)
        result = simulation.run(
            arguments,
            groups=self._groups,
            observers=[*observers, *(lookout.observers if lookout else ())],
            limits=Limits(self.seconds, clock=self._clock),
            reverse=self.reverse,
            progress=self._on_progress,
        )
        found = self._limits_met(result)
        if races.too_large:
            found.unchecked.append(
                f"Races on {listed(races.too_large)} were not looked for: the limit is "
                f"{MOST_CELLS:,} elements in one array."
            )
        if watch.setting is None:
            return found
        evidence = Evidence(simulation, watch.setting, not self._sampled and not result.stopped)
        found.findings = diagnose(evidence, watch, races.races())
        if lookout:
            done = self._groups[: result.groups]
            run = Run(simulation, evidence, lookout.reached.first, done, arguments, self.seconds)
            found.warnings = lookout.warnings(run, found.findings)
        found.remarks = stops.remarks(
            simulation.source, result.stopped, evidence.regions, self.crashed
        )
        found.has_atomics = any(map(is_atomic, evidence.data.sites))
        found.results = arguments if evidence.complete else None
        return found

    def _on_progress(self, done: int, total: int) -> None:
        if done > self._done:
            self._done, self._done_at = done, self._clock()
        if self.progress:
            self.progress(done, total)

    def _limits_met(self, result: Result) -> Inspection:
        grid, source, stop = self.simulation.grid, self.simulation.source, result.stopped
        name, seconds = self.simulation.launch.kernel.name, self.seconds
        found = Inspection(work_items=result.groups * grid.group_size)
        limit = f"config.check_work_items is {self.work_items:,}" if self._sampled else ""
        # Groups that kept ending until the time was up are only too many.
        steady = self._clock() - self._done_at < seconds / 2
        if stop and stop.reason == "seconds" and steady:
            limit = f"more would not fit in config.check_seconds ({seconds:g} s)"
        elif stop:
            found.may_hang = stop.reason != "unsupported"
            found.loop = stops.unfinished_loop(source, stop, self._sampled)
            found.unchecked.append(stops.cut_off(name, source, stop, seconds, self._sampled))
            return found
        if limit:
            found.unchecked.append(
                f"{name} was sampled: {found.work_items:,} of its {math.prod(grid.global_size):,} "
                f"work-items were checked, because {limit}. Try a smaller size to check them all."
            )
        return found
