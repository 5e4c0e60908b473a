"""Learn GPU programming in Jupyter: OpenCL C cells that explain their mistakes."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from ._base.config import config
from ._base.errors import ArgumentError, BuildError, DeviceError, Error, KernelError, LaunchError

if _TYPE_CHECKING:
    from ._building.diagnostics import Diagnostic
    from ._check.check import check
    from ._devices.device import Device
    from ._devices.selection import current_device, devices, use
    from ._grading.exercise import Exercise
    from ._launch.arguments.argument import local
    from ._launch.kernel import Kernel
    from ._launch.program import Program, build
    from ._live.live import live
    from ._memory.device_array import DeviceArray, array, zeros
    from ._memory.images.image import Image, image
    from ._memory.images.samplers import sampler
    from ._notebook.picker import picker
    from ._notebook.show import show
    from ._timing.benchmark import benchmark, compare
    from ._timing.profile import profile
    from ._timing.tune import tune
    from ._trace.trace import trace

# Imported on first use, so that %load_ext clnb waits for neither NumPy nor matplotlib.
_MODULES = {
    "_launch.arguments.argument": ["local"],
    "_devices.device": ["Device"],
    "_memory.device_array": ["DeviceArray", "array", "zeros"],
    "_devices.selection": ["current_device", "devices", "use"],
    "_building.diagnostics": ["Diagnostic"],
    "_memory.images.image": ["Image", "image"],
    "_launch.kernel": ["Kernel"],
    "_launch.program": ["Program", "build"],
    "_memory.images.samplers": ["sampler"],
    "_timing.benchmark": ["benchmark", "compare"],
    "_check.check": ["check"],
    "_grading.exercise": ["Exercise"],
    "_timing.profile": ["profile"],
    "_trace.trace": ["trace"],
    "_timing.tune": ["tune"],
    "_live.live": ["live"],
    "_notebook.picker": ["picker"],
    "_notebook.show": ["show"],
}
_SUBPACKAGES = ["exercises", "ladders"]

__all__ = [
    "ArgumentError", "BuildError", "Device", "DeviceArray", "DeviceError", "Diagnostic", "Error",
    "Exercise", "Image", "Kernel", "KernelError", "LaunchError", "Program", "array", "benchmark",
    "build", "check", "compare", "config", "current_device", "devices", "image", "live", "local",
    "picker", "profile", "sampler", "show", "trace", "tune", "use", "zeros",
]  # fmt: skip


def __getattr__(name: str) -> _Any:
    if name in _SUBPACKAGES:
        return _import_module(f"{__name__}.{name}")
    for module, names in _MODULES.items():
        if name in names:
            value = globals()[name] = getattr(_import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__ + _SUBPACKAGES


def load_ipython_extension(shell: _Any) -> None:
    from ._notebook.magics import register

    register(shell)
