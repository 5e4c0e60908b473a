"""The checks that nobody asked for: of each build's first small launch, and of a crash."""

import contextlib
import math
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._base.config import config
from .._base.display import Shown, announce
from .._base.errors import KernelError
from .._base.words import listed
from .._devices.device import is_own_simulator
from .._launch.launch import Launch
from .._launch.listeners import unobserved
from .._memory.queues import finish_all
from . import inspection
from .finding import Finding
from .inspection import Inspection

_SMALL_WORK_ITEMS = 1 << 16
_SMALL_BYTES = 1 << 21
_GLANCE_WORK_ITEMS = 1 << 14
_GLANCE_SECONDS = 0.2
_SECOND_LOOK_SECONDS = 2.0  # once there is a bug, exact counts are worth a wait
_CRASH_WORK_ITEMS = 1 << 20
_CRASH_SECONDS = 4.0
_TIMEOUT_SECONDS = 1.0

_checked: weakref.WeakSet[object] = weakref.WeakSet()  # built kernels


@dataclass(frozen=True, repr=False)
class Unasked(Shown):
    """The warning under a launch that ran, but should not be trusted."""

    findings: list[Finding]
    warnings: list[Finding]


def on_launch(launch: Launch, proceed: Callable[[], None]) -> None:
    seen = Inspection()
    if config.auto_check and launch.kernel not in _checked and _is_small(launch):
        finish_all()  # the check would hide a queued launch's failure
        _checked.add(launch.kernel)
        seen = _glance(launch)
    findings, warnings = seen.findings, seen.warnings
    try:
        proceed()
    except KernelError as error:
        if error.was_queued:
            raise
        if is_own_simulator(launch.device):  # its error already names any other kind
            findings = [one for one in findings if one.kind in ("race", "uninitialized")]
        if error.timed_out or not any(finding.is_unsafe for finding in findings):
            # A race or an unset value is worth telling, but may not be what crashed.
            explain_crash(launch, error, findings)
        if findings or warnings:
            error.add_detail(_explained(findings + warnings))
        raise
    except KeyboardInterrupt:  # the bug may be why it hung
        if findings or warnings:
            announce(Unasked(findings, warnings))
        raise
    if findings or warnings:
        announce(Unasked(findings, warnings))


def explain_crash(launch: Launch, error: KernelError, known: Sequence[Finding] = ()) -> None:
    if not config.auto_check or is_own_simulator(launch.device):
        return
    if detail := _after_timeout(launch) if error.timed_out else _after_crash(launch, known):
        error.add_detail(detail)


def _is_small(launch: Launch) -> bool:
    return (
        math.prod(launch.geometry.global_size) <= _SMALL_WORK_ITEMS
        and sum(argument.nbytes for argument in launch.arguments) <= _SMALL_BYTES
    )


def _glance(launch: Launch) -> Inspection:
    result = _quietly(launch, _GLANCE_WORK_ITEMS, _GLANCE_SECONDS)
    if result is None:
        return Inspection()
    if result.findings and result.unchecked:
        closer = _quietly(launch, _SMALL_WORK_ITEMS, _SECOND_LOOK_SECONDS)
        result = closer if closer and closer.findings else result
    return result


def _after_timeout(launch: Launch) -> str:
    result = _quietly(launch, _CRASH_WORK_ITEMS, _TIMEOUT_SECONDS, crashed=True)
    return (
        f"The simulator did not finish it either. {result.loop}" if result and result.loop else ""
    )


def _after_crash(launch: Launch, known: Sequence[Finding]) -> str:
    result = _quietly(launch, _CRASH_WORK_ITEMS, _CRASH_SECONDS, crashed=True)
    if result is None:
        return ""
    told = {(finding.kind, finding.place) for finding in known}
    fresh = [finding for finding in result.findings if (finding.kind, finding.place) not in told]
    lines = [_explained(fresh), *result.remarks]
    lost = [a.parameter.name for a in launch.arguments if any(r.lost for r in a.allocations)]
    if lost and (result.findings or (result.work_items and not result.remarks)):
        outcome = "" if result.findings else ", and found no bug"
        lines.append(
            f"The crash lost what was in {listed(lost)}, so the simulator used zeros{outcome}. If "
            "an index depends on the data, make the arrays again and use %cl_check."
        )
    return "\n".join(filter(None, lines))


def _quietly(
    launch: Launch, work_items: int, seconds: float, crashed: bool = False
) -> Inspection | None:
    """Nothing that goes wrong in a check that was not asked for may disturb the launch."""
    with contextlib.suppress(Exception), unobserved():
        return inspection.inspect(launch, work_items, seconds, crashed=crashed, warn=not crashed)
    return None


def _explained(findings: list[Finding]) -> str:
    lines = []
    for finding in findings:
        lines.append(f"The simulator finds, on {finding}.")
        lines += [f"    {finding.place.text.strip()}"] if finding.place else []
        lines.append(finding.cure)
    return "\n".join(lines)
