"""Supply what a driver's log leaves out: warnings, a refused option, a recursive call."""

from collections.abc import Iterator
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


def with_recursion(
    found: list[Diagnostic], log: str, source: Source, options: str
) -> list[Diagnostic]:
    """The messages of a failed build, with a line for a refusal of recursion that has none."""
    errors = [diagnostic for diagnostic in found if diagnostic.severity == "error"]
    if any(error.line is not None for error in errors) or "recursi" not in log.lower():
        return found
    error = next(_recursive_calls(source, options), None)
    return [error, *(d for d in found if d not in errors)] if error else found


def crash_error(ended: WorkerEnded, device: Device, source: Source, options: str) -> BuildError:
    what = f"The compiler crashed ({ended.cause})."
    if error := next(_recursive_calls(source, options), None):
        return BuildError(f"{what}\n{error}", [error], ended.messages)
    return BuildError(
        f"{what} That is a fault in the driver of {device.name}. Write the part that you changed "
        "last in another way, or choose another device, such as the simulator.",
        log=ended.messages,
    )


def _recursive_calls(source: Source, options: str) -> Iterator[Diagnostic]:
    module = module_or_none(source.text, options)
    if module is None:
        return
    for caller in module.functions.values():
        for call in caller.instructions():
            callee = module.functions.get(call.callee or "")
            if callee and call.location and caller in module.reachable(callee):
                where = call.location.line, call.location.column
                error = located("error", "this call is recursive", source, *where)
                yield replace(error, hint=_NO_RECURSION)
