"""Find the names of a struct's fields in the source. Their types and places are the compiler's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
_QUALIFIER = re.compile(r"\b(?:const|volatile|restrict)\b")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_CONDITION = re.compile(r"\s*#\s*(?:if|el|endif)")
_DECLARATOR = re.compile(r"(\*?)\s*(\w+)\s*((?:\[[^\]]*\]\s*)*)$")
_DEEPEST = 8


@dataclass(frozen=True)
class Declared:
    """A name, the words of its type, and how many [] follow it."""

    name: str
    type_text: str
    rank: int


@dataclass(frozen=True)
class Body:
    """A struct's members, among the #if lines that stand between them."""

    is_union: bool
    members: tuple[Declared | str, ...]


class Declarations:
    def __init__(self, code: str) -> None:
        self._code = _QUALIFIER.sub("", _ATTRIBUTE.sub("", code))
        self._aliases: dict[str, list[Declared]] = {}
        for found in re.finditer(r"\btypedef\b", self._code):
            for alias in _declared(next(_statements(self._code, found.end()), "")):
                self._aliases.setdefault(alias.name, []).append(alias)
        for found in re.finditer(
            r"#\s*define\s+(\w+)[ \t]+(\w[\w \t]*)$", self._code, re.MULTILINE
        ):
            self._aliases.setdefault(found[1], []).append(Declared(found[1], found[2].strip(), 0))

    def meanings(self, type_text: str, depth: int = 0) -> list[tuple[str | Body, int]]:
        """What a type stands for, with the [] that typedefs add. Under #if there can be several."""
        if depth > _DEEPEST:
            return []
        if inline := re.match(r"(struct|union)\s*\w*\s*\{", type_text):
            return [(_body(inline[1], type_text, inline.end()), 0)]
        if tagged := re.fullmatch(r"(struct|union)\s+(\w+)", type_text):
            starts = re.finditer(rf"\b{tagged[1]}\s+{tagged[2]}\s*\{{", self._code)
            return [(_body(tagged[1], self._code, start.end()), 0) for start in starts]
        return [
            (meaning, alias.rank + rank)
            for alias in self._aliases.get(type_text, [])
            for meaning, rank in self.meanings(alias.type_text, depth + 1)
        ] or [(type_text, 0)]


def function_body(code: str, name: str) -> str:
    """Empty if a macro writes the function, or #if chooses between several."""
    starts = list(re.finditer(rf"\bvoid\s+{re.escape(name)}\s*\([^{{;]*\{{", code))
    return ";".join(_statements(code, starts[0].end())) if len(starts) == 1 else ""


def _statements(code: str, start: int) -> Iterator[str]:
    """Each statement from `start` to the brace that closes the block."""
    depth = 0
    for mark in re.compile(r"[{};]").finditer(code, start):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        if depth < 0:
            yield code[start : mark.start()]
            return
        if mark[0] == ";" and depth == 0:
            yield code[start : mark.start()]
            start = mark.end()


def _declared(statement: str) -> list[Declared]:
    inline, brace, declarators = statement.rpartition("}")
    found, type_text = [], f"{inline}{brace}".strip()
    for part in _DIRECTIVE.sub("", declarators).split(","):
        if declarator := _DECLARATOR.search(part):
            type_text = type_text or " ".join(part[: declarator.start()].split())
            rank = declarator[3].count("[")
            found.append(Declared(declarator[2], "void*" if declarator[1] else type_text, rank))
    return found


def _body(keyword: str, code: str, start: int) -> Body:
    members: list[Declared | str] = []
    for statement in _statements(code, start):
        head, brace, rest = statement.partition("{")
        members += [line for line in _DIRECTIVE.findall(head) if _CONDITION.match(line)]
        text = (_DIRECTIVE.sub("", head) + brace + rest).strip()
        declared = _declared(text)
        if text and not (declared and declared[0].type_text):  # a macro, or a nameless member
            return Body(False, ())
        members += declared
    return Body(keyword == "union", tuple(members))
