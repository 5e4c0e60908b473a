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
    remembered: bool = False  # the call cache has it, and wants `repeat` to be set
    repeat: Work | None = None
