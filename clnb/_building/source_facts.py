"""What clang finds in a source, when it reads it with the macros of one device's driver."""

import contextlib
import functools
from typing import Any

from .._clang.compiler import CompileError
from .._clang.facts import ProgramFacts
from .._clang.survey import survey
from .._devices.device import Device, session_for
from .._worker.messages import Evaluate
from .driver_macros import DriverMacros
from .options import for_driver


def evaluate(device: Device, options: str, text: str, count: int) -> Any:
    """The numbers that the text's `clnb_probe` writes, or the log if it does not build."""
    return session_for(device).ask(Evaluate(text, for_driver(device, options), count))


@functools.lru_cache(32)
def macros_of(device: Device, options: str) -> DriverMacros:
    return DriverMacros(functools.partial(evaluate, device, options), options)


@functools.lru_cache(64)
def facts_of_source(device: Device, text: str, options: str) -> ProgramFacts:
    macros = macros_of(device, options)
    with contextlib.suppress(CompileError):
        return survey(macros.view(text), macros.pinned(text), options, device.extensions)
    return ProgramFacts()
