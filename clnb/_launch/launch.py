"""A launch that is ready to run."""

from dataclasses import dataclass

from .._building.builds import BuiltKernel
from .._devices.backlog import Work
from .._devices.device import Device
from .arguments.argument import Argument
from .geometry import Geometry


@dataclass(slots=True)
class Launch:
    kernel: BuiltKernel
    device: Device
    arguments: tuple[Argument, ...]
    geometry: Geometry
    timeout: float | None
    queued: Work | None = None  # set once it has been sent to a queue
