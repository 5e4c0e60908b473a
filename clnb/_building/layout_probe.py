"""Ask the compiler what a typedef is, and where a struct's fields lie."""

import itertools
import math
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .c_types import BUILT_IN, CType, Field
from .declarations import Body, Declarations

Evaluate = Callable[[str, int], list[int] | str]  # runs a probe, or returns its build log
Reader = Callable[[list[int]], CType]
_KNOWN = [*BUILT_IN.values(), CType("bool", 1, np.dtype("u1"))]


def _identifier() -> str:
    """Macros that give a type's place in _KNOWN, from 1, or 0."""

    def terms(wanted: Callable[[str], bool]) -> str:
        test = "__builtin_types_compatible_p(T, {}) * {}"
        return " + ".join(test.format(t.name, n) for n, t in enumerate(_KNOWN, 1) if wanted(t.name))

    lines = []
    for extension, prefix in ("cl_khr_fp64", "double"), ("cl_khr_fp16", "half"):
        lines += [
            f"#ifdef {extension}",
            f"#pragma OPENCL EXTENSION {extension} : enable",
            f"#define clnb_{prefix}(T) {terms(re.compile(prefix).match)}",  # type: ignore[arg-type]
            "#else",
            f"#define clnb_{prefix}(T) {terms('half'.__eq__) if prefix == 'half' else 0}",
            "#endif",
        ]
    others = terms(lambda name: not name.startswith(("double", "half")))
    return "\n".join([*lines, f"#define clnb_which(T) {others} + clnb_double(T) + clnb_half(T)"])


class _Probe:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self.lines: list[str] = []
        self.count = 0

    def text(self) -> str:
        body = "\n".join(self.lines)
        return f"{_identifier()}\nkernel void clnb_probe(global ulong *clnb_out) {{\n{body}\n}}\n"

    def ask(self, expression: str) -> int:
        self.lines.append(f"clnb_out[{self.count}] = {expression};")
        self.count += 1
        return self.count - 1

    def describe(self, name: str, c_type: str, meaning: str | Body, depth: int = 0) -> Reader:
        """`c_type` is how the probe can spell the type, and `name` how the learner does."""
        size, which = self.ask(f"sizeof({c_type})"), self.ask(f"clnb_which({c_type})")
        fields: list[Callable[[list[int]], Field | None]] = []
        for member in meaning.members if isinstance(meaning, Body) and depth < 8 else ():
            if isinstance(member, str):
                self.lines.append(member)
                continue
            inner, rank = (self._declarations.meanings(member.type_text) or [("", 0)])[0]
            label = member.name if "{" in member.type_text else member.type_text
            fields.append(self._field(c_type, member.name, label, inner, member.rank + rank, depth))

        def read(answers: list[int]) -> CType:
            if answers[which]:
                known = _KNOWN[answers[which] - 1]
                return (
                    known if name == known.name else replace(known, name=f"{name} ({known.name})")
                )
            found = {field.name: field for field in (f(answers) for f in fields) if field}
            is_union = isinstance(meaning, Body) and meaning.is_union
            return CType(name, answers[size], fields=tuple(found.values()), is_union=is_union)

        return read

    def _field(
        self, owner: str, name: str, label: str, meaning: str | Body, rank: int, depth: int
    ) -> Callable[[list[int]], Field | None]:
        value = f"(({owner} *)0)->{name}"
        offset = self.ask(f"__builtin_offsetof({owner}, {name})")
        sizes = [self.ask(f"sizeof({value}{'[0]' * n})") for n in range(rank + 1)]
        read_type = self.describe(label, f"__typeof__({value}{'[0]' * rank})", meaning, depth + 1)

        def read(answers: list[int]) -> Field | None:
            if not answers[sizes[0]]:  # left out by an #if
                return None
            dimensions = tuple(answers[a] // answers[b] for a, b in itertools.pairwise(sizes))
            return Field(name, answers[offset], read_type(answers), dimensions)

        return read


def resolve(type_name: str, declarations: Declarations, evaluate: Evaluate) -> CType | None:
    """None if the compiler will not say."""
    name, _, brackets = (part.strip() for part in type_name.partition("["))
    if brackets:  # a pointer to rows, as in "global float (*a)[4]"
        row = BUILT_IN.get(name) or resolve(name, declarations, evaluate)
        return row and _rows_of(row, math.prod(map(int, re.findall(r"\d+", brackets))), type_name)
    for meaning, rank in [*declarations.meanings(name), ("", 0)]:
        probe = _Probe(declarations)
        whole = probe.ask(f"sizeof({name})")
        element = f"__typeof__((*({name} *)0){'[0]' * rank})" if rank else name
        read = probe.describe(name, element, meaning)
        answers = evaluate(probe.text(), probe.count)
        if not isinstance(answers, str):
            found = read(answers)
            return _rows_of(found, answers[whole] // found.size, name) if rank else found
    return None


def _rows_of(element: CType, length: int, name: str) -> CType:
    if element.base is None or element.lanes > 1:
        return element
    return CType(name, element.size * length, element.base, length)
