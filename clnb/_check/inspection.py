"""Check one launch within a budget, and say what the budget left out."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field, replace
from itertools import takewhile

from .._base.errors import BuildError, Error
from .._base.words import byte_size
from .._launch.launch import Launch
from .._worker.watchdog import LOG_LIMIT
from . import oclgrind
from .diagnosis import diagnose
from .evidence import Evidence, size_of
from .finding import Finding
from .oclgrind import array_bytes
from .runs import Run, gather_evidence, run_checkers
from .sampling import first_groups, spread_groups

# Limits on a launch's arrays together. The race detector keeps 48 bytes for each of theirs.
MAX_BYTES = 512 << 20
_UNINITIALIZED_BYTES = 128 << 20
_RACE_BYTES = 4 << 20
_PILOT_RACE_BYTES = 64 << 10  # above this its fixed cost would spoil the pilot's timing
_PILOT_WORK_ITEMS = 128
_CUT_WORK_ITEMS = 2048
_RESTART_SECONDS = 1.0
_HUGE_PRIVATE_BYTES = 256 << 10


@dataclass
class Inspection:
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # trouble of no kind that a finding has
    work_items: int = 0  # how many ran to their end
    may_hang: bool = False


def inspect(
    launch: Launch, work_items: int, seconds: float, *, crashed: bool = False
) -> Inspection:
    """`launch` is not changed. Whatever goes wrong on the simulator is reported as unchecked.

    After it has `crashed`, lost arrays are taken as zeros, and races are beside the point.
    """
    if not oclgrind.installed():
        return Inspection(unchecked=[oclgrind.MISSING])
    name, nbytes = launch.kernel.name, array_bytes(launch)
    if nbytes > MAX_BYTES:
        reason = f"its arrays take {byte_size(nbytes)}, and the limit is {byte_size(MAX_BYTES)}"
        return Inspection(unchecked=[f"{name} was not checked: {reason}. Try smaller ones."])
    launch = launch.on_copies()
    try:
        return _inspect(launch, work_items, seconds, crashed)
    except BuildError as error:
        errors = [d.message for d in error.diagnostics if d.severity == "error"] or [str(error)]
        return Inspection(unchecked=[f"{name} does not build on the simulator: {errors[0]}"])
    except Error as error:
        return Inspection(unchecked=[f"{name} does not run on the simulator. {error}"])


def _inspect(launch: Launch, work_items: int, seconds: float, crashed: bool) -> Inspection:
    started, races = time.monotonic(), not crashed
    run = _best_run(launch, work_items, seconds, races)
    result = Inspection(work_items=run.sample.work_items if run.finished else 0)
    result.may_hang = run.stopped is not None
    result.unchecked += _gaps(launch, run, work_items, seconds)
    # Recursion is looked for in a run that did not end, unless a restart would outlast the budget.
    unexplained = crashed or (not run.finished and seconds >= _RESTART_SECONDS)
    if run.log.layout and (run.log.messages or unexplained):
        evidence = gather_evidence(launch, run)
        result.findings = diagnose(evidence)
        result.remarks = _remarks(evidence) + (_huge_arrays(evidence) if unexplained else [])
    if races and not run.races and run.finished:
        left = max(seconds - (time.monotonic() - started), seconds / 4)
        _look_for_races_at_the_start(launch, min(run.sample.work_items, work_items), left, result)
    return result


def _best_run(launch: Launch, work_items: int, seconds: float, races: bool) -> Run:
    """Time a few groups first, and then run as many as the budget allows."""
    geometry, nbytes = launch.geometry, array_bytes(launch)
    group = math.prod(geometry.local_size)
    races = races and nbytes <= _RACE_BYTES

    def run(groups: int, seconds: float, races: bool) -> Run:
        sample, unset = spread_groups(geometry, groups), nbytes <= _UNINITIALIZED_BYTES
        return run_checkers(launch, sample, seconds, races=races, uninitialized=unset)

    wanted = min(math.prod(geometry.global_size) // group, max(work_items // group, 1))
    few = max(_PILOT_WORK_ITEMS // group, 1)
    if (wanted <= 2 * few and wanted * group <= 2 * _PILOT_WORK_ITEMS) or wanted == few:
        return run(wanted, seconds, races)
    pilot = run(few, seconds, races and nbytes <= _PILOT_RACE_BYTES)
    if not pilot.finished:
        return pilot
    left = seconds - pilot.seconds
    # The margins allow for groups that are slower or louder than these.
    fit = few * min(0.6 * left / pilot.seconds, 0.6 * LOG_LIMIT / (pilot.log_bytes + 1))
    if fit < wanted:  # a power of two, so that the choice seldom depends on timing
        wanted = max(few, 1 << max(int(fit).bit_length() - 1, 0))
    if wanted == few and pilot.races == races:
        return pilot
    whole = run(wanted, left, races)
    return pilot if pilot.log.messages and not whole.log.messages else whole


def _look_for_races_at_the_start(
    launch: Launch, work_items: int, seconds: float, result: Inspection
) -> None:
    """The first groups of a launch on large arrays often stay within the start of each."""
    geometry, name = launch.geometry, launch.kernel.name
    arrays = [a for a in launch.arguments if a.parameter.space != "local" and a.nbytes]
    looked = "were not looked for"
    if sum(a.nbytes for a in arrays if a.parameter.is_image) <= _RACE_BYTES:
        groups = max(min(work_items, _CUT_WORK_ITEMS) // math.prod(geometry.local_size), 1)
        sample, cut_to = first_groups(geometry, groups), _RACE_BYTES // 2 // len(arrays)
        run = run_checkers(launch, sample, seconds, races=True, uninitialized=False, cut_to=cut_to)
        # Once it has read past a cut, the kernel is no longer doing what it really would.
        sound = list(takewhile(lambda message: message.kind != "invalid", run.log.messages))
        if run.finished and len(sound) == len(run.log.messages):
            looked = f"were looked for only in the first {sample.work_items:,} work-items"
        if sound:
            evidence = gather_evidence(launch, replace(run, log=replace(run.log, messages=sound)))
            evidence.complete = False
            if found := [finding for finding in diagnose(evidence) if finding.kind == "race"]:
                # A missing barrier also shows as reads of local memory that is not yet set.
                kept = [finding for finding in result.findings if finding.kind != "uninitialized"]
                result.findings = kept + found
    result.unchecked.append(
        f"Races in {name} {looked}: its arrays take {byte_size(array_bytes(launch))}, "
        f"and the limit for races is {byte_size(_RACE_BYTES)}."
    )


def _gaps(launch: Launch, run: Run, work_items: int, seconds: float) -> list[str]:
    name, sample, total = launch.kernel.name, run.sample, math.prod(launch.geometry.global_size)
    if run.log.fatal:
        return [f"{name} was not checked to its end. The simulator said: {run.log.fatal}"]
    if run.stopped:
        gap = f"{name} was cut off: the simulator {oclgrind.why_stopped(run.stopped, seconds)}."
        if run.stopped == "time":
            gap += " Look for an endless loop, try a smaller size or raise config.check_seconds."
        elif run.stopped == "memory":
            gap += " Look for an endless loop, or try a smaller size."
        return [gap]
    gaps = []
    if not sample.complete:
        limit = f"config.check_work_items is {work_items:,}"
        if sample.work_items + math.prod(sample.local_size) <= work_items:
            limit = f"more would not fit in config.check_seconds ({seconds:g} s)"
            limit = "these gave errors enough" if run.log_bytes > LOG_LIMIT / 4 else limit
        gaps.append(
            f"{name} was sampled: {sample.work_items:,} of its {total:,} work-items were checked, "
            f"because {limit}. Try a smaller size to check them all."
        )
    if not run.uninitialized:
        reason = "the simulator cannot follow them through this kernel"
        if array_bytes(launch) > _UNINITIALIZED_BYTES:
            reason = f"its arrays take more than {byte_size(_UNINITIALIZED_BYTES)}"
        gaps.append(f"Uninitialised values in {name} were not looked for: {reason}.")
    return gaps


def _remarks(evidence: Evidence) -> list[str]:
    """Trouble that is none of the four kinds of finding."""
    remarks = [
        f"On {evidence.where(m.site.line)} the simulator said: {m.text.splitlines()[0]}"
        for m in evidence.messages("other")
    ]
    if call := evidence.flow.recursive_call():
        where = evidence.where(call.site.line)
        remarks.append(
            f"The call of {call.callee} on {where} is recursive, which OpenCL C forbids."
        )
    return list(dict.fromkeys(remarks))[:5]


def _huge_arrays(evidence: Evidence) -> list[str]:
    ran = {instruction.result for instruction in evidence.flow.instructions}
    return [
        f"{variable.name} on {evidence.where(variable.line)} takes {byte_size(size_of(variable))} "
        "of private memory for each work-item. Keep so much in a global array."
        for value, variable in evidence.flow.module.variables.items()
        if value in ran and size_of(variable) >= _HUGE_PRIVATE_BYTES
    ]
