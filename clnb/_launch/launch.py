"""A launch that is ready to run."""

from dataclasses import dataclass, replace

from .._building.builds import BuiltKernel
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

    def on_copies(self) -> "Launch":
        """The same launch for a tool's worker: running it there changes nothing of the user's."""
        return replace(self, arguments=tuple(argument.on_copy() for argument in self.arguments))
