"""Cut a text into its preprocessor directives and the code between them, without judging any."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

OPENS = ("if", "ifdef", "ifndef")
BRANCHES = ("elif", "elifdef", "elifndef", "else")
CONDITIONALS = (*OPENS, *BRANCHES, "endif")
INCLUDES = ("include", "include_next", "import")

_SPLICE = re.compile(r"\\[ \t]*\n")
_NOT_CODE = re.compile(
    r"""//(?:\\[ \t]*\n|[^\n])*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"[ \t\f\v]*(?:#|%:|\?\?=)\s*(\w*)(.*)")
_NAME = re.compile(r"(?<![\w.$])(?!\d)[\w$]+")
_JOINED = "\r"  # stands for a line break that does not end a directive


@dataclass(frozen=True)
class Piece:
    """Whole lines: one directive, or else code, whose `keyword` is None."""

    lines: list[str]
    start: int  # how many lines are above it
    keyword: str | None = None
    rest: str = ""  # what follows the keyword, on one line and without comments
    blank: bool = False  # there are only comments

    @property
    def macro(self) -> str:
        """The name that a #define, #undef or #ifdef is about."""
        found = _NAME.match(self.rest)
        return found[0] if found else ""

    @property
    def directive(self) -> str:
        return f"#{self.keyword} {self.rest}"


def tidy(text: str) -> str:
    """Text that every driver can take: plain line ends, no NUL, and no half of a character."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    if "\0" in text:  # a driver would stop there; C keeps it in a string, and elsewhere skips it
        text = _NOT_CODE.sub(lambda found: found[0].replace("\0", r"\000"), text)
    return text.replace("\0", " ")


def blank_comments(text: str) -> str:
    """With spaces in place of its comments and strings."""
    return _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def names_in(code: str) -> set[str]:
    return set(_NAME.findall(blank_comments(code)))


@functools.lru_cache(64)
def cut(text: str) -> Sequence[Piece]:
    """`text` is tidy."""
    lines = text.split("\n")
    bare = _SPLICE.sub(_JOINED, _NOT_CODE.sub(_without_comment, text))
    pieces: list[Piece] = []
    at, code_from, blank = 0, 0, True
    for line in bare.split("\n"):
        end = at + 1 + line.count(_JOINED)
        if found := _DIRECTIVE.match(line.replace(_JOINED, "")):
            if code_from < at:
                pieces.append(Piece(lines[code_from:at], code_from, blank=blank))
            pieces.append(Piece(lines[at:end], at, found[1], found[2].strip()))
            code_from, blank = end, True
        elif line.strip():
            blank = False
        at = end
    if code_from < at:
        pieces.append(Piece(lines[code_from:], code_from, blank=blank))
    return pieces


def guard_of(pieces: Sequence[Piece]) -> str | None:
    """The macro that empties a whole file when it is defined."""
    first, *rest = [piece for piece in pieces if not piece.blank] or [Piece([], 0)]
    test = re.fullmatch(r"!\s*defined\s*(?:\(\s*(\w+)\s*\)|\s(\w+))", first.rest)
    if first.keyword != "ifndef" and not (first.keyword == "if" and test):
        return None
    depth = 1
    for piece in rest:
        if depth == 0 or (depth == 1 and piece.keyword in BRANCHES):
            return None
        if piece.keyword in OPENS:
            depth += 1
        elif piece.keyword == "endif":
            depth -= 1
    if depth:
        return None
    return (test[1] or test[2]) if test else first.macro


def _without_comment(found: re.Match[str]) -> str:
    return " " + _JOINED * found[0].count("\n") if found[0][0] == "/" else found[0]
