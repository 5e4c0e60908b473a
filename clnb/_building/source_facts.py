"""What clang finds in a source, when it reads it with the macros of one device's driver."""

import functools
from typing import Any

from .._clang.facts import ProgramFacts
from .._devices.device import Device, session_for
from .._worker.messages import Evaluate
from .driver_macros import DriverMacros
from .options import for_driver
from .warps import compute_capability, feature_macros


def evaluate(device: Device, options: str, text: str, count: int) -> Any:
    """The numbers that the text's `clnb_probe` writes, or the log if it does not build."""
    return session_for(device).ask(Evaluate(text, for_driver(device, options), count))


@functools.lru_cache(32)
def macros_of(device: Device, options: str) -> DriverMacros:
    added = feature_macros(compute_capability(device), options)
    return DriverMacros(lambda text, count: evaluate(device, options, added + text, count), options)


@functools.lru_cache(64)
def facts_of_source(device: Device, text: str, options: str) -> ProgramFacts:
    return macros_of(device, options).facts(text, device.extensions)
