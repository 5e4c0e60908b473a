"""Put a link error on the line of the call.

A linker gives no line, and its name for the function may be mangled or cut short. Clang knows
each call, so the driver's log only has to say which of them is meant.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from .._base.diagnostic import Diagnostic
from .._clang.compiler import FEATURES, CompileError, compile_source
from .._clang.mangling import demangle
from .._devices.device import Device
from .diagnostics import located, parse_log
from .source import Source

_LINKING = re.compile(
    r"cannot find symbol|un(?:resolved|defined|implemented)|not found(?: in|: \[)"
    r"|link(?!ing (?:started|done))",  # Intel's log tells of each step, even one that goes well
    re.IGNORECASE,
)
_UNDECLARED = re.compile(r"undeclared (?:identifier|function) '(\w+)'")
_SECONDS = 5.0


class _CallPlace(NamedTuple):
    name: str
    error: Diagnostic
    lacks_a_body: bool  # and only the source could give it one


def with_calls(
    found: list[Diagnostic], log: str, source: Source, device: Device | None, options: str
) -> list[Diagnostic]:
    """The messages of a failed build, with the linker's replaced by one for each function."""
    errors = [diagnostic for diagnostic in found if diagnostic.severity == "error"]
    if any(error.line is not None for error in errors) or not _LINKING.search(log):
        return found
    calls = list(_calls(source, device, options))
    complaints = _complaints(log)
    blamed = [call for call in calls if _is_named(call.name, complaints)]
    first: dict[str, Diagnostic] = {}
    for call in blamed or [call for call in calls if call.lacks_a_body]:
        first.setdefault(call.name, call.error)
    if not first:
        return found
    # NVIDIA warns of an undeclared function where the others refuse it.
    others = [
        d
        for d in found
        if d not in errors and not any(f"function '{name}'" in d.message for name in first)
    ]
    return [*first.values(), *others]


def _complaints(log: str) -> str:
    """The log from the linker's first word on. Before that, it may quote the source."""
    start = _LINKING.search(log)
    return log[log.rfind("\n", 0, start.start()) + 1 :] if start else ""


def _is_named(name: str, log: str) -> bool:
    spellings = name, f"_cl_{name}"  # PoCL renames the built-in functions
    if any(f"_Z{len(spelling)}{spelling}" in log for spelling in spellings):
        return True
    listing = r"not found: \[(?: \w+,)*"
    before = rf"(?:symbol|function|used|reference to|{listing}):?\s*['`\"]?(?:_cl_)?"
    return bool(re.search(rf"{before}{re.escape(name)}\b", log))


def _calls(source: Source, device: Device | None, options: str) -> Iterator[_CallPlace]:
    """Each call that a kernel can reach, in the order of the source."""
    # The same extensions as the device, so that an #ifdef takes the same branch.
    features = {f for f in FEATURES if f.startswith("__") or not device or f in device.extensions}
    standard = [option for option in options.split() if option.startswith("-cl-std=")]
    try:
        module = compile_source(source.text, standard, features=features, seconds=_SECONDS)
    except CompileError as refusal:
        for error in parse_log(refusal.log, source):
            if error.line is not None and (undeclared := _UNDECLARED.search(error.message)):
                yield _CallPlace(
                    undeclared[1], replace(error, message=_message(undeclared[1])), False
                )
        return
    calls = {
        (call.location.line, call.location.column, call.callee)
        for kernel in module.kernels.values()
        for call in module.reachable_code(kernel.function)
        if call.callee in module.functions and call.callee and call.location
    }
    for line, column, symbol in sorted(calls):
        name = demangle(symbol).name
        built_in = name != symbol or name == "printf" or name.startswith(("llvm.", "__"))
        error = located("error", _message(name), source, line, column)
        yield _CallPlace(name, error, not built_in and not module.functions[symbol].blocks)


def _message(name: str) -> str:
    return f"undefined function '{name}'"
