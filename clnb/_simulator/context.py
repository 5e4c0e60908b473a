"""What a step that has effects works on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .lanes import Lanes
from .launch import SimulatedLaunch
from .memory import BatchMemory
from .values import Value


@dataclass(eq=False, slots=True)
class BatchContext:
    """One for each batch."""

    launch: SimulatedLaunch
    memory: BatchMemory
    lanes: Lanes  # those that are running
    missing: Lanes | None = None  # at a barrier, those that should have come with them
    ids: dict[tuple[str, int], Value] = field(default_factory=dict)  # for all of the batch's lanes
    copies: list[Any] = field(default_factory=list)  # asynchronous ones that nobody has waited for
    at_end: "list[Callable[[BatchContext], None]]" = field(default_factory=list)
