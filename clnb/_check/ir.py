"""The little that checking needs of a program's unoptimised LLVM text.

The compiler has already seen through macros, typedefs and scopes, so this is surer than reading C.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from .log import Site, plain

_VALUE = re.compile(r'[%@](?!struct\.|union\.|opencl\.)(?:"[^"]*"|[\w.$-]+)')
_INSTRUCTION = re.compile(r"\s+(?:(%\S+) = )?(?:tail )?(\w+) ?(.*)")
_DECLARE = re.compile(r"dbg.declare\(.*?(%\S+), (?:metadata )?!(\d+),")
_SPACES = {"1": "global", "2": "constant", "3": "local"}


@dataclass(frozen=True, eq=False)
class Variable:
    """A declared variable, or the memory behind one of the kernel's pointer parameters."""

    name: str
    space: str
    line: int = 0
    element_bytes: int = 1
    shape: tuple[int, ...] = ()  # empty for a scalar
    parameter: int | None = None


@dataclass(eq=False)
class Instruction:
    """Values are named `function%name` or `@name`; a constant operand is None."""

    function: str
    block: str
    result: str | None
    opcode: str
    operands: list[str | None]
    callee: str | None
    site: Site

    @property
    def builtin(self) -> str:
        """The OpenCL name of the function called, such as "barrier"; else empty."""
        mangled = re.match(r"_Z(\d+)(.*)", self.callee or "")
        return mangled[2][: int(mangled[1])] if mangled else ""


@dataclass
class Function:
    parameters: list[str]
    blocks: dict[str, list[Instruction]] = field(default_factory=dict)

    @property
    def instructions(self) -> list[Instruction]:
        return [instruction for block in self.blocks.values() for instruction in block]


class Module:
    def __init__(self, text: str) -> None:
        self.functions: dict[str, Function] = {}
        self.variables: dict[str, Variable] = {}  # by the value that holds its address
        self.pointee_bytes: dict[str, int] = {}  # of each pointer parameter
        # Whether a struct may have bytes that no assignment sets.
        self.pads_structs = bool(re.search(r"^%\S+ = type .*(?:x i8\]|<3 x )", text, re.MULTILINE))
        self._metadata = dict(re.findall(r"^!(\d+) = (.*)$", text, re.MULTILINE))
        for name, space, node in re.findall(
            r"^(@\S+) = [^\n]*?addrspace\((\d)\)[^\n]*!dbg !(\d+)", text, re.MULTILINE
        ):
            self.variables[name] = self._variable(self._field(node, "var"), _SPACES[space])
        for name, parameters, body in re.findall(
            r"^define [^\n@]*@([^(\n]+)(\([^\n]*)\{\n(.*?)^\}", text, re.MULTILINE | re.DOTALL
        ):
            names = [name + _VALUE.findall(part)[-1] for part in _split(parameters[1:])]
            self.functions[name] = Function(names)
            self._read_body(name, body)

    def _read_body(self, name: str, body: str) -> None:
        function, block = self.functions[name], "entry"
        # The cases of a switch are printed on lines of their own.
        for line in re.sub(r"\n    (?=i\d)|\n  (?=\])", " ", body).splitlines():
            if label := re.match(r"([\w.]+):", line):
                block = label[1]
            elif declared := _DECLARE.search(line):
                node = declared[2]
                self.variables[name + declared[1]] = self._variable(node, "private")
                if number := self._field(node, "arg"):
                    parameter = function.parameters[: int(number)][-1]
                    self.pointee_bytes[parameter] = self._pointee(self._field(node, "type"))
            elif parts := _INSTRUCTION.match(line):
                instruction = self._instruction(name, block, parts[1], parts[2], parts[3], line)
                function.blocks.setdefault(block, []).append(instruction)

    def _instruction(
        self, function: str, block: str, result: str | None, opcode: str, rest: str, line: str
    ) -> Instruction:
        callee = None
        if opcode == "call" and (call := re.search(r"@([^(\s]+)\(", rest)):
            callee, rest = call[1], rest[call.end() :]
        operands: list[str | None] = []
        for part in _split(rest):
            value = _VALUE.search(part)
            operands.append(value and (value[0] if value[0][0] == "@" else function + value[0]))
        if opcode in ("load", "getelementptr"):  # these begin with a type
            del operands[0]
        node = re.search(r"!dbg !(\d+)", line)
        place = [int(self._field(node[1], key) or 0) if node else 0 for key in ("line", "column")]
        site = Site(place[0], place[1], plain(line))
        return Instruction(
            function, block, result and function + result, opcode, operands, callee, site
        )

    def _variable(self, node: str, space: str) -> Variable:
        kind, shape = self._resolve(self._field(node, "type")), []
        while "DW_TAG_array_type" in (text := self._metadata.get(kind, "")):
            if "DIFlagVector" in text:
                break
            ranges = re.findall(r"!(\d+)", self._metadata[self._field(kind, "elements")])
            shape += [int(self._field(one, "count") or 0) for one in ranges]
            kind = self._resolve(self._field(kind, "baseType"))
        line = int(self._field(node, "line") or 0)
        return Variable(self._field(node, "name"), space, line, self._bytes(kind), tuple(shape))

    def _pointee(self, kind: str) -> int:
        return self._bytes(self._resolve(self._field(self._resolve(kind), "baseType")))

    def _bytes(self, kind: str) -> int:
        return int(self._field(kind, "size") or 8) // 8

    def _resolve(self, kind: str) -> str:
        """Look through typedefs and qualifiers, which have no size of their own."""
        while kind and not self._field(kind, "size"):
            kind = self._field(kind, "baseType")
        return kind

    def _field(self, node: str, key: str) -> str:
        found = re.search(rf'[( ]{key}: (?:"([^"]*)"|!?(\d+))', self._metadata.get(node, ""))
        return (found[1] or found[2] or "") if found else ""


def _split(text: str) -> list[str]:
    """Split at top-level commas, up to the end or an unmatched closing bracket."""
    parts, depth, start, end = [], 0, 0, len(text)
    for mark in re.finditer(r"[,()\[\]{}<>]", text):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if depth < 0:
            end = mark.start()
            break
        if mark[0] == "," and depth == 0:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [part for part in (*parts, text[start:end]) if part.strip()]
