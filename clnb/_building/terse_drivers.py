"""Supply what a driver's log leaves out: warnings, a refused option, a recursive call."""

from dataclasses import replace

from .._base.diagnostic import Diagnostic
from .._base.errors import BuildError
from .._clang.modules import module_or_none
from .._devices.device import Device
from .._worker.client import WorkerEnded
from .diagnostics import located, parse_log
from .source import Source
from .source_facts import evaluate, macros_of

_KEEP_NO_WARNINGS = ("rusticl",)  # platforms
_TRIVIAL = "kernel void clnb_probe(global ulong *out) { out[0] = 1; }"
_NO_RECURSION = "OpenCL C has no recursion. Write a loop, with a private array as its stack."


def completed_log(log: str, built: bool, device: Device, source: Source, options: str) -> str:
    """The driver's log, with what it left out in the form that other drivers use."""
    found = parse_log(log, source)
    if built and not found and device.platform in _KEEP_NO_WARNINGS:
        module = module_or_none(macros_of(device, options).view(source.text), options)
        return f"{log}\n{module.log}".strip() if module else log
    if not built and not found:
        refused = [o for o in options.split() if isinstance(evaluate(device, o, _TRIVIAL, 1), str)]
        return "\n".join([log, *(f"Invalid build option: {option}" for option in refused)])
    return log


def crash_error(ended: WorkerEnded, device: Device, source: Source, options: str) -> BuildError:
    what = f"The compiler crashed ({ended.cause})."
    if error := recursive_call(source, options):
        return BuildError(f"{what}\n{error}", [error], ended.messages)
    return BuildError(
        f"{what} That is a fault in the driver of {device.name}. Write the part that you changed "
        "last in another way, or choose another device, such as the simulator.",
        log=ended.messages,
    )


def recursive_call(source: Source, options: str) -> Diagnostic | None:
    module = module_or_none(source.text, options)
    if module is None:
        return None
    for caller in module.functions.values():
        for call in caller.instructions():
            callee = module.functions.get(call.callee or "")
            if callee and call.location and caller in module.reachable(callee):
                where = call.location.line, call.location.column
                error = located("error", "this call is recursive", source, *where)
                return replace(error, hint=_NO_RECURSION)
    return None
