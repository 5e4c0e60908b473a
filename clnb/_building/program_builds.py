"""One source and its options, built for each device when it is first needed there."""

from .._base import stop
from .._base.errors import BuildError
from .._devices.device import Device
from .._devices.selection import current_device
from .builds import Build, BuiltKernel
from .source import Source


class ProgramBuilds:
    @stop.shown_as("The build was stopped.")
    def __init__(self, source: Source, options: str, pinned: Device | None) -> None:
        self.source, self.options, self.pinned = source, options, pinned
        self._by_device: dict[Device, Build] = {}
        self.first = self.for_device(pinned or current_device())

    def for_device(self, device: Device) -> Build:
        build = self._by_device.get(device)
        if build is None:
            build = self._by_device[device] = Build(self.source, self.options, device)
        return build

    def kernel(self, name: str, device: Device) -> BuiltKernel:
        kernel = self.for_device(device).kernels.get(name)
        if kernel is None:
            raise BuildError(f"Built for {device.name}, the source has no kernel {name}.")
        return kernel
