"""Learn GPU programming in Jupyter: OpenCL C cells that explain their mistakes."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from ._base import hooks as _hooks
from ._base.config import config
from ._base.errors import ArgumentError, BuildError, DeviceError, Error, KernelError, LaunchError

if _TYPE_CHECKING:
    from ._base.diagnostic import Diagnostic
    from ._check.check import check
    from ._debug.debug import debug
    from ._devices.device import Device
    from ._devices.selection import current_device, devices, use
    from ._grading.exercise import Exercise
    from ._launch.arguments.argument import local
    from ._launch.kernels import Kernel, Program, build
    from ._live.live import live
    from ._marking.marking import mark
    from ._memory.device_array import DeviceArray, array, zeros
    from ._memory.images.image import Image, image
    from ._memory.images.picture import picture
    from ._memory.images.samplers import sampler
    from ._memory.queues import queue
    from ._notebook.picker import picker
    from ._notebook.show import show
    from ._timing.benchmark import benchmark, compare
    from ._timing.profile import profile
    from ._timing.tune import tune
    from ._trace.trace import trace

_SUBPACKAGES = ["exercises", "ladders"]

__all__ = [
    "ArgumentError", "BuildError", "Device", "DeviceArray", "DeviceError", "Diagnostic", "Error",
    "Exercise", "Image", "Kernel", "KernelError", "LaunchError", "Program", "array", "benchmark",
    "build", "check", "compare", "config", "current_device", "debug", "devices", "image", "live",
    "local", "mark", "picker", "picture", "profile", "queue", "sampler", "show", "trace", "tune",
    "use", "zeros",
]  # fmt: skip


def __getattr__(name: str) -> _Any:
    """Imports on first use, so that %load_ext clnb waits for neither NumPy nor matplotlib."""
    home: _Any
    match name:
        case "Diagnostic":
            from ._base import diagnostic as home
        case "Device":
            from ._devices import device as home
        case "current_device" | "devices" | "use":
            from ._devices import selection as home
        case "DeviceArray" | "array" | "zeros":
            from ._memory import device_array as home
        case "Image" | "image":
            from ._memory.images import image as home
        case "queue":
            from ._memory import queues as home
        case "picture":
            from ._memory.images import picture as home
        case "sampler":
            from ._memory.images import samplers as home
        case "Kernel" | "Program" | "build":
            from ._launch import kernels as home
        case "local":
            from ._launch.arguments import argument as home
        case "check":
            from ._check import check as home
        case "trace":
            from ._trace import trace as home
        case "debug":
            from ._debug import debug as home
        case "benchmark" | "compare":
            from ._timing import benchmark as home
        case "profile":
            from ._timing import profile as home
        case "tune":
            from ._timing import tune as home
        case "Exercise":
            from ._grading import exercise as home
        case "mark":
            from ._marking import marking as home
        case "live":
            from ._live import live as home
        case "picker":
            from ._notebook import picker as home
        case "show":
            from ._notebook import show as home
        case "exercises":
            import clnb.exercises as home

            return home
        case "ladders":
            import clnb.ladders as home

            return home
        case _:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(home, name)
    return value


def __dir__() -> list[str]:
    return __all__ + _SUBPACKAGES


def load_ipython_extension(shell: _Any) -> None:
    from ._notebook.magics import register

    register(shell)


def _load_automatic_check(launch: _Any, proceed: _Any) -> None:
    from ._check.auto_check import explain_crash, on_launch

    _hooks.automatic_check, _hooks.explain_crash = on_launch, explain_crash
    on_launch(launch, proceed)


_hooks.automatic_check = _load_automatic_check
