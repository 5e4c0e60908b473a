"""Limits on what one call of a Python function may do, over all its launches."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .._base.words import byte_size, counted
from .schedule import Schedule


@dataclass
class Activity:
    """What one call did. `queues` has the number of each launch's queue, or 0 if it waits."""

    queues: list[int] = field(default_factory=list)
    bytes_read_back: int = 0
    schedule: Schedule = field(default_factory=Schedule)


@dataclass(frozen=True)
class CallLimit:
    """`allows` words a limit, and `spends` a measured figure."""

    measure: Callable[[Activity], int]
    allows: Callable[[Any], str]
    spends: Callable[[Any], str]
    cure: str
    is_least: bool = False


def _launches(count: int) -> str:
    return "1 launch" if count == 1 else f"{count:,} launches"


CALL_LIMITS = {
    "launches": CallLimit(
        lambda did: len(did.queues),
        lambda most: f"at most {_launches(most)}",
        lambda spent: f"it makes {_launches(spent)}",
        "Look for launches that are not needed, such as those after the work is done.",
    ),
    "bytes_read_back": CallLimit(
        lambda did: did.bytes_read_back,
        lambda most: f"{f'at most {byte_size(most)}' if most else 'no data'} read back to Python",
        lambda spent: f"it reads {byte_size(spent)} back to Python",
        "Keep the data in device arrays. .get(), reading an element, and giving a kernel a NumPy "
        "array to write all copy data back. You can return a device array as it is.",
    ),
    "queued": CallLimit(
        lambda did: did.queues.count(0),
        lambda _: "queued launches only",
        lambda spent: f"it makes {_launches(spent)} outside a queue",
        'Make each launch inside "with q:", where q comes from clnb.queue(). A launch with a NumPy '
        "array or with printf always waits, so it counts as outside.",
    ),
    "waits": CallLimit(
        lambda did: did.schedule.waits,
        lambda most: f"at most {counted(most, 'wait')}" if most else "no waits",
        lambda spent: f"it waits for the device {counted(spent, 'time')}",
        "Python waits at each finish(), wait() and download, and at each launch, upload or copy "
        "outside a queue. You need no wait to keep the work in order.",
    ),
    "overlaps": CallLimit(
        lambda did: did.schedule.overlaps,
        lambda least: f"at least {counted(least, 'upload')} that can overlap a kernel",
        lambda found: f"{counted(found, 'upload')} can overlap a kernel",
        "An upload can run during a kernel only if it is in another queue, writes an array that "
        "the kernel does not use, and has no wait between it and the launch.",
        is_least=True,
    ),
}
