"""List the platforms, each driver in a process of its own, and prove a device with a launch."""

import functools
import itertools
import os
import re
import shutil
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base.errors import DeviceError
from .._worker.client import Worker, WorkerEnded
from .._worker.descriptions import PlatformDescription, PlatformIdentity
from .._worker.messages import Evaluate, ListPlatforms, Request
from .._worker.simulator import description
from .device import Device, address_of, is_own_simulator, session_for
from .drivers import SIMULATOR, DeviceAddress, DriverLibrary, installed_drivers
from .session import START_SECONDS, how_it_ended

_INSTALL_A_DRIVER = {
    "linux": "Install a CPU driver with `pip install pocl-binary-distribution` (x86-64), "
    "`sudo apt install pocl-opencl-icd` or `conda install -c conda-forge pocl`.",
    "darwin": "Install a CPU driver with `conda install -c conda-forge pyopencl pocl`.",
}.get(sys.platform, "Install your graphics card's driver, or Intel's CPU runtime for OpenCL.")
_INSTALL_A_LINKER = (
    "PoCL needs the system's linker and C library: install them with `sudo apt install gcc` or "
    "`sudo dnf install gcc`, or use `conda install -c conda-forge pocl`, which has its own."
)
_IMPORT_ERROR = re.compile(r"^(?:Import|ModuleNotFound)Error: (.*)", re.MULTILINE)
_REINSTALL_PYOPENCL = (
    "Every driver needs it. Run `pip install --force-reinstall pyopencl`. On Windows, that takes a "
    "Python for x86-64."
)
_UPDATE = "Update your graphics card's driver, or on a Mac the system."
_REINSTALL_COMPILER = "Install clnb again, which brings the compiler that it needs."
_PASSES = 100_000  # more than Mesa's llvmpipe will run
# x never becomes 0, but no compiler can tell, so the loop has to run.
_PROBE = """kernel void clnb_probe(global ulong *out) {
    out[0] = %dUL;
    uint passes = 0;
    for (uint x = out[1] + 1; x && passes < %d; passes++) {
        x ^= x << 13; x ^= x >> 17; x ^= x << 5;
    }
    out[1] = passes;
}"""


@dataclass(frozen=True)
class _Proof:
    problem: str | None = None
    loop_limit: int | None = None


@dataclass(frozen=True)
class Platform:
    name: str
    version: str = ""
    devices: tuple[Device, ...] = ()
    problem: str | None = None
    crashed: bool = False
    identity: PlatformIdentity | None = None


def how_to_get_a_driver() -> str:
    for variable in "OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH":
        if sys.platform == "linux" and (value := os.environ.get(variable)):
            return (
                f"{variable} is set to {value!r}, which hides the drivers that are installed in "
                f"the usual places. Unset it, and start Jupyter again. Or: {_INSTALL_A_DRIVER}"
            )
    return _INSTALL_A_DRIVER


def ask_new_worker(env: dict[str, str], request: Request) -> Any:
    worker = Worker(env)
    try:
        return worker.call(request, START_SECONDS)
    finally:
        worker.kill()


@functools.cache
def platforms() -> tuple[Platform, ...]:
    """Every platform once, broken ones included."""
    with ThreadPoolExecutor() as pool:
        listings = list(pool.map(_platforms_of, installed_drivers()))
    unique: dict[object, Platform] = {}
    for platform in itertools.chain(*listings, _listed(SIMULATOR, description.listing())):
        unique.setdefault(platform.identity or platform.name, platform)
    return tuple(unique.values())


def _platforms_of(driver: DriverLibrary) -> list[Platform]:
    label = Path(driver.library or "The system's OpenCL").name
    try:
        listing = ask_new_worker(driver.env, ListPlatforms())
    except WorkerEnded as ended:
        if failed := _IMPORT_ERROR.search(ended.messages):
            problem = f"It cannot be imported: {failed[1].strip()}\n{_REINSTALL_PYOPENCL}"
            return [Platform("PyOpenCL", problem=problem, crashed=True)]
        cure = "Reinstall it, or remove its .icd file." if driver.library else _UPDATE
        problem = f"While loading, it {how_it_ended(ended)} {cure}"
        return [Platform(label, problem=problem, crashed=True)]
    if not listing:
        return [Platform(label, problem="The library is missing, or it found no hardware.")]
    return _listed(driver, listing)


def _listed(driver: DriverLibrary, listing: list[PlatformDescription]) -> list[Platform]:
    found = []
    for place, (identity, described) in enumerate(listing):
        addresses = (
            DeviceAddress(driver, identity, place, index) for index in range(len(described))
        )
        devices = tuple(
            Device(one.name, identity.name, one.type, one.extensions, one.facts, address)
            for one, address in zip(described, addresses, strict=True)
        )
        problem = None if devices else "It has no device."
        found.append(Platform(identity.name, identity.version, devices, problem, identity=identity))
    return found


def problem_with(device: Device) -> str | None:
    """Why a real launch fails on a device, and the cure. Only a launch needs PoCL's linker."""
    return _proved(device).problem


def flaw_of(device: Device) -> str | None:
    """How a device that works can still give a wrong answer."""
    if limit := _proved(device).loop_limit:
        return (
            f"{device.name} leaves a kernel's loops after {limit:,} passes in all, with no error. "
            f"A kernel that needs more gives a wrong answer, so use another device if you can. "
            f"{_INSTALL_A_DRIVER}"
        )
    return None


@functools.cache
def _proved(device: Device) -> _Proof:
    # The number depends on the linker, so that a cached binary cannot hide a missing one.
    number = zlib.crc32(str(shutil.which("ld")).encode())
    passes = 1 if device.type == "simulator" else _PASSES
    try:
        answer = session_for(device).ask(Evaluate(_PROBE % (number, passes), "", 2))
    except DeviceError as error:
        cure = _REINSTALL_COMPILER if is_own_simulator(device) else "Reinstall the driver."
        cure = _INSTALL_A_LINKER if "PoCL" in address_of(device).version else cure
        return _Proof(f"{error}\n{cure}")
    if not isinstance(answer, str) and answer[0] == number and 0 < answer[1] <= passes:
        return _Proof(loop_limit=answer[1] if answer[1] < passes else None)
    session_for(device).close()
    what = f"cannot compile: {answer.strip()}" if isinstance(answer, str) else "computes wrongly."
    cure = f"Its driver may be older than the hardware. {_INSTALL_A_DRIVER}"
    cure = _REINSTALL_COMPILER if is_own_simulator(device) else cure
    return _Proof(f"{device.name} {what}\n{cure}")
