"""One line of advice for the mistakes that the compiler's words do not explain."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from .._base.diagnostic import Diagnostic
from .._devices.device import Device
from .._devices.selection import devices
from .hint_rules import RULES
from .source import blank_comments

_LONGEST_LINE = 400
_CUDA = {
    "__global__": "kernel",
    "__device__": "nothing: a helper function needs no keyword",
    "__host__": "nothing: Python is the host",
    "__shared__": "local",
    "__constant__": "constant",
    "__syncthreads": "barrier(CLK_LOCAL_MEM_FENCE)",
    "__threadfence": "mem_fence(CLK_GLOBAL_MEM_FENCE)",
    "atomicAdd": "atomic_add",
    "atomicSub": "atomic_sub",
    "atomicMin": "atomic_min",
    "atomicMax": "atomic_max",
    "atomicExch": "atomic_xchg",
    "atomicCAS": "atomic_cmpxchg",
}
_CUDA_INDICES = {
    "threadIdx": "get_local_id",
    "blockIdx": "get_group_id",
    "blockDim": "get_local_size",
    "gridDim": "get_num_groups",
}
_MATHS = (
    "a?(?:sin|cos|tan)h?|atan2|r?sqrt|cbrt|exp(?:2|10|m1)?|log(?:2|10|1p)?|pow|hypot|erfc?|"
    "fabs|fm(?:in|ax|od|a)|floor|ceil|round|rint|trunc|copysign"
)
_LOOKALIKES = dict.fromkeys("“”„", '"') | dict.fromkeys("‘’′", "'") | dict.fromkeys("−–—‐‑", "-")
_LOOKALIKES |= {"×": "*", "∗": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!=", "…": "..."}
_UNDEFINED = re.compile(
    r"(?:Cannot find symbol|Unresolved extern function|Undefined external function:) '?(\w+)"
)


def with_hints(diagnostics: list[Diagnostic], device: Device | None) -> list[Diagnostic]:
    """Each hint is given once, with an error if one can carry it."""
    result, given = list(diagnostics), {""}
    order = sorted(range(len(result)), key=lambda n: result[n].severity != "error")
    for n in order:
        if result[n].severity != "note" and (hint := _hint(result[n], device)) not in given:
            given.add(hint)
            result[n] = replace(result[n], hint=hint)
    return result


def _hint(diagnostic: Diagnostic, device: Device | None) -> str:
    code, message = blank_comments(diagnostic.source_line[:_LONGEST_LINE]), diagnostic.message
    undefined = _UNDEFINED.search(message)
    if undefined:
        code = f"{undefined[1]}("
    finders: list[Callable[[], str | None]] = [
        lambda: _pasted_characters(code),
        lambda: _cuda(code),
        lambda: _maths(code, message),
        lambda: _doubles(message, device) if device else None,
        lambda: _owned_name(code, message),
        lambda: _floor_division(diagnostic.source_line[:_LONGEST_LINE], message),
        lambda: _by_rule(code, message),
        lambda: _undeclared(code, message),
        lambda: undefined and f"{undefined[1]} is called, but it is not defined anywhere.",
    ]
    return next(filter(None, (find() for find in finders)), "")


def _by_rule(code: str, message: str) -> str | None:
    fitting = (r for r in RULES if re.search(r.message, message) and re.search(r.line, code))
    return next((rule.hint for rule in fitting), None)


def _pasted_characters(code: str) -> str | None:
    odd = dict.fromkeys(c for c in code if not (" " <= c <= "~" or c in "\t\f" or c.isalpha()))
    advice = []
    for character in list(odd)[:3]:
        name = unicodedata.name(character, "control character").lower()
        plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character)
        cure = "an ordinary space" if plain.isspace() else plain
        cure = cure if cure.isascii() and cure.isprintable() else "deleted"
        if character == "\ufffd":
            return "This line has a character that is not UTF-8. Save the file as UTF-8."
        advice.append(f"a {name} (U+{ord(character):04X}), which should be {cure}")
    return f"This line has {'; and '.join(advice)}. Was it pasted from slides?" if odd else None


def _cuda(code: str) -> str | None:
    spellings = {}
    for found in re.finditer(r"(\w+)(?:\.([xyz])\b)?", code):
        if found[1] in _CUDA_INDICES:
            spellings[found[0]] = f"{_CUDA_INDICES[found[1]]}({'xyz'.index(found[2] or 'x')})"
        elif found[1] in _CUDA:
            spellings[found[1]] = _CUDA[found[1]]
        elif vector := re.fullmatch(r"make_([a-z]+[234])", found[1]):
            spellings[f"{found[1]}(...)"] = f"({vector[1]})(...)"
    changes = ", ".join(f"{cuda} is {opencl}" for cuda, opencl in spellings.items())
    return f"That is CUDA. In OpenCL, {changes}." if spellings else None


def _maths(code: str, message: str) -> str | None:
    for found in re.finditer(rf"\b(?:__)?({_MATHS})f(?=\s*\()", code):
        if found[0] in message:
            return (
                f"OpenCL's {found[1]} takes every floating type: write {found[1]}, not {found[0]}."
            )
    return None


def _doubles(message: str, device: Device) -> str | None:
    if "cl_khr_fp64" in device.extensions or not re.search(r"'double\d*'|cl_khr_fp64", message):
        return None
    able = devices(extension="cl_khr_fp64")
    others = f"or switch to {able[0].name}, which has it" if able else "as no device here has it"
    return f"{device.name} has no double precision. Use float, {others}."


def _undeclared(code: str, message: str) -> str | None:
    name = re.fullmatch(r"use of undeclared identifier '(\w+)'", message)
    if name and re.match(rf"\s*(for\s*\(\s*)?{name[1]}\s*=[^=]", code):
        return (
            f'A new variable needs a type, as in "int {name[1]} = ..." or "float {name[1]} = ...".'
        )
    return None


def _floor_division(text: str, message: str) -> str | None:
    if message.startswith("expected") and re.search(r"[\w)\]]\s*//.*;\s*$", text):
        return "In C, // starts a comment. Dividing two integers with / already rounds towards 0."
    return None


def _owned_name(code: str, message: str) -> str | None:
    clash = r"overloadable|conflicting types for"
    named = re.search(r"kernel\s+void\s+(\w+)", code)
    if named and re.search(clash, message):
        return f"OpenCL owns the name {named[1]}: it is a built-in function. Rename the kernel."
    word = re.search(
        r"\b(?:float|u?int)\d*\s*\*?\s*(kernel|global|local|constant|half)\s*[,;=)\[]", code
    )
    return f"OpenCL owns the word {word[1]}, so it cannot name a variable." if word else None
