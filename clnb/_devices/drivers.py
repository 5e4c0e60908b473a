"""Find the installed drivers without loading any, so that each can be tried on its own."""

import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from .._worker.client import OPENCL
from .._worker.descriptions import PlatformIdentity

_NVIDIA = "libnvidia-opencl.so.1"
_NVIDIA_NODES = ("/dev/nvidiactl", "/dev/dxg")  # the second is WSL's


@dataclass(frozen=True)
class DriverLibrary:
    library: str | None  # None where the system's loader cannot be told to load only one
    listed: bool = True  # False if it was found without an ICD file
    worker: str = OPENCL  # the module that serves it

    @property
    def env(self) -> dict[str, str]:
        if self.library is None:
            return {}
        return {"OCL_ICD_VENDORS": self.library, "OCL_ICD_FILENAMES": self.library}


SIMULATOR = DriverLibrary(None, worker="clnb._worker.simulator")


@dataclass(frozen=True)
class DeviceAddress:
    """How a worker finds a device again."""

    driver: DriverLibrary
    identity: PlatformIdentity  # of the platform, in any process
    platform: int  # its place in the driver
    index: int  # the device's place in the platform
    partitions: tuple[tuple[tuple[int, ...], int], ...] = ()  # that lead to a sub-device

    @property
    def version(self) -> str:
        return self.identity.version


def installed_drivers() -> list[DriverLibrary]:
    """What PyOpenCL's loader would load, and NVIDIA's driver even where its ICD file is missing."""
    if sys.platform != "linux":
        return [DriverLibrary(None)]
    named = os.environ.get("OCL_ICD_VENDORS", "")
    default = Path(os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors")
    if named and not os.path.isdir(named):  # the loader's way to ask for one driver alone
        only = _libraries([default / named]) if named.endswith(".icd") else [named]
        return [DriverLibrary(library) for library in only]
    folders = [Path(named)] if named else [default, Path(sys.prefix, "etc/OpenCL/vendors")]
    package = importlib.util.find_spec("pyopencl")
    if package and package.origin:
        folders.append(Path(package.origin).parent / ".libs")
    libraries = [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(":") if name]
    libraries += _libraries([file for folder in folders for file in sorted(folder.glob("*.icd"))])
    drivers = [DriverLibrary(library) for library in dict.fromkeys(libraries)]
    if not any("nvidia" in library for library in libraries) and _has_nvidia_driver():
        drivers.insert(0, DriverLibrary(_NVIDIA, listed=False))
    return drivers


def _libraries(icd_files: list[Path]) -> list[str]:
    names = (os.fsdecode(file.read_bytes()).strip() for file in icd_files if file.is_file())
    return [name for name in names if name]


def _has_nvidia_driver() -> bool:
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    return any(map(os.path.exists, _NVIDIA_NODES)) or any(
        Path(folder, _NVIDIA).exists() for folder in folders if folder
    )
