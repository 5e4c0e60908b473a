"""Which read_image and write_image functions a kernel applies to an image parameter.

No driver says, and the wrong one for a format gives garbage. So the parameter is followed through
the source's calls and macros.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

_ACCESS = re.compile(r"\b(?:read|write)_image(?:f|ui|i|h)\b")
_QUERY = re.compile(r"get_image_\w+|sizeof")
_CALL = re.compile(r"\b([A-Za-z_]\w*)\s*\(")
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\(([^)]*)\))?(.*)", re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_OPENS_BODY = re.compile(r"\s*(?:__attribute__\s*\(\(.*?\)\)\s*)*\{")
_KEYWORDS = ("if", "for", "while", "switch", "return", "__attribute__")


@dataclass(frozen=True)
class _Definition:
    """A function or a macro. Only a macro without parentheses has no `parameters`."""

    parameters: tuple[str, ...] | None
    body: str


@functools.lru_cache(256)
def functions_applied(code: str, kernel: str, parameter: str) -> frozenset[str] | None:
    """None if the trail is lost. `code` has its comments and strings blanked."""
    definitions = _definitions(code)
    bodies = [d.body for d in definitions.get(kernel, []) if parameter in (d.parameters or ())]
    found: set[str] = set()
    pending = [(body, parameter) for body in bodies]
    seen = set(pending)
    while pending:
        body, name = pending.pop()
        calls = list(_calls_with(body, name))
        if len(calls) < len(re.findall(rf"(?<![.\w]){name}\b", body)):
            return None  # it is used in some other way, such as inside a conditional expression
        # A macro can name the parameter without being passed it.
        steps = [
            (macro.body, name)
            for word in set(re.findall(r"\w+", body))
            for macro in _macros(code).get(word, [])
            if name not in (macro.parameters or ())
        ]
        for called, place in calls:
            for callee in _aliases(code, called):
                takers = [d for d in definitions.get(callee, []) if place < len(d.parameters or ())]
                steps += [(d.body, d.parameters[place]) for d in takers if d.parameters]
                if _ACCESS.fullmatch(callee):
                    found.add(callee)
                elif not takers and not _QUERY.fullmatch(callee):
                    return None
        pending += [step for step in set(steps) if step not in seen]
        seen.update(steps)
    return frozenset(found) if bodies else None


def _calls_with(body: str, name: str) -> Iterator[tuple[str, int]]:
    """What is called with `name` as a whole argument, and which argument that is."""
    if name not in body:
        return
    for call in _CALL.finditer(body):
        if call[1] not in _KEYWORDS:
            for place, argument in enumerate(_split(body, call.end())[0]):
                if argument.strip("() \t\n") == name:
                    yield call[1], place


def _aliases(code: str, name: str, depth: int = 8) -> set[str]:
    """What a called name may stand for, after `#define READ read_imagef`."""
    plain = [m.body.strip() for m in _macros(code).get(name, []) if m.parameters is None]
    if not plain or not depth:
        return {name}
    return {alias for body in plain for alias in _aliases(code, body, depth - 1)}


@functools.lru_cache(16)
def _macros(code: str) -> dict[str, list[_Definition]]:
    macros: dict[str, list[_Definition]] = {}
    for macro in _MACRO.finditer(code.replace("\\\n", " ")):
        names = None if macro[2] is None else tuple(map(_last_word, macro[2].split(",")))
        macros.setdefault(macro[1], []).append(_Definition(names, macro[3]))
    return macros


@functools.lru_cache(16)
def _definitions(code: str) -> dict[str, list[_Definition]]:
    """By name. `#if` and overloading can give one name several."""
    definitions = {name: list(macros) for name, macros in _macros(code).items()}
    code = _DIRECTIVE.sub("", code.replace("\\\n", " "))
    position = 0
    while call := _CALL.search(code, position):
        parameters, position = _split(code, call.end())
        if call[1] not in _KEYWORDS and (brace := _OPENS_BODY.match(code, position)):
            position = _split(code, brace.end())[1]
            body = code[brace.end() : position]
            names = tuple(map(_last_word, parameters))
            definitions.setdefault(call[1], []).append(_Definition(names, body))
    return definitions


def _split(code: str, start: int) -> tuple[list[str], int]:
    """The comma-separated pieces inside the bracket that opens before `start`, and its end."""
    pieces, depth = [], 0
    for mark in re.compile(r"[(){},]").finditer(code, start):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            pieces.append(code[start : mark.start()])
            start = mark.end()
            if depth < 0:
                return pieces, start
    return pieces, len(code)


def _last_word(declaration: str) -> str:
    return str(["", *re.findall(r"\w+", declaration)][-1]) or "__VA_ARGS__"
