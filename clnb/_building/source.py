"""The text that a compiler gets, and the learner's line behind each of its lines.

Headers, `--use` and macros are written into one flat text, with a map of our own: NVIDIA ignores
#line, and PoCL cannot take an include path with a space.
"""

import importlib.util
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from .._base.errors import BuildError

MOST_BYTES = 16 << 20
# No build option can ask for these. A compiler ignores a pragma or a warning that it does not know.
_MORE_WARNINGS = " ".join(
    f'_Pragma("clang diagnostic {setting} \\"-W{name}\\"")'
    for setting, name in [
        ("ignored", "unknown-warning-option"),
        ("ignored", "unknown-pragmas"),
        ("warning", "misleading-indentation"),
    ]
)
_NOT_CODE = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
_INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')
_DIRECTIVE = re.compile(r"\s*#\s*(include|line\b|\d|pragma\s+once\b)")
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\\\n|[^\n])*", re.MULTILINE)


@dataclass(frozen=True)
class Place:
    file: str | None  # None is the cell, or the string that was built
    line: int
    text: str = field(repr=False)


Line = tuple[str, Place | None]


@dataclass(frozen=True, eq=False)
class Source:
    own_lines: tuple[Line, ...]
    defines: Mapping[str, str] = field(default_factory=dict)
    prelude: str = ""
    used: tuple[tuple[str, tuple[Line, ...]], ...] = ()  # earlier programs, by name

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        earlier = [
            (text, replace(place, file=label) if place and place.file is None else place)
            for label, lines in self.used
            for text, place in lines
        ]
        return *earlier, *self.own_lines

    @cached_property
    def text(self) -> str:
        body = "\n".join(text for text, _ in self.lines) + "\n"
        if self.defines:
            body = _without_definitions(body, {name.partition("(")[0] for name in self.defines})
        last = self.lines[-1][1] if self.lines else None
        if "__LINE__" in body and last and (shift := self._added + len(self.lines) - last.line):
            for found in reversed(list(re.finditer(r"\b__LINE__\b", blank_comments(body)))):
                body = f"{body[: found.start()]}(__LINE__-{shift}){body[found.end() :]}"
        macros = "".join(f"#define {name} {value}\n" for name, value in self.defines.items())
        return self.prelude + macros + body

    @cached_property
    def code(self) -> str:
        """`text` with its comments and strings blanked, so that searching it finds only code."""
        return blank_comments(self.text)

    @cached_property
    def prints(self) -> bool:
        return "printf" in self.code

    def place(self, line: int) -> Place | None:
        """Where line `line` of `text` came from; None if clnb wrote it."""
        index = line - 1 - self._added
        return self.lines[index][1] if 0 <= index < len(self.lines) else None

    def with_prelude(self, prelude: str) -> "Source":
        return replace(self, prelude=prelude.rstrip("\n") + "\n" + self.prelude)

    def with_defines(self, defines: Mapping[str, str]) -> "Source":
        return replace(self, defines={**self.defines, **defines})

    def after(self, earlier: "Source", label: str) -> "Source":
        """With `earlier` in front, whose own lines are said to be in `label`."""
        parts = [*earlier.used, (label, earlier.own_lines), *self.used]
        once = {lines: name for name, lines in parts}  # two programs may both use a third
        used = tuple((name, lines) for lines, name in once.items())
        return Source(self.own_lines, {**earlier.defines, **self.defines}, used=used)

    @property
    def _added(self) -> int:
        return self.prelude.count("\n") + len(self.defines)


def blank_comments(text: str) -> str:
    return _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def read_source_file(path: Path) -> str:
    if not path.is_file():
        where = "" if path.is_absolute() else " in the notebook's folder"
        raise BuildError(f"There is no file {path}{where}.")
    try:
        _require_small(path.stat().st_size, str(path))
        data = path.read_bytes()
    except OSError as error:
        raise BuildError(f"{path} cannot be read: {error.strerror}.") from None
    return data.decode(json.detect_encoding(data), errors="replace")


def assemble(
    text: str, path: Path | None = None, folders: Sequence[Path] = (), first_line: int = 1
) -> Source:
    """`text` with its headers written in."""
    lines: list[Line] = [(_MORE_WARNINGS, None)] * (first_line - 1)  # where the magic stood
    size = 0
    for line in _expand(text, path, folders, first_line, ()):
        lines.append(line)
        size += len(line[0]) + 32  # so that very many short lines count too
        _require_small(size, "The source, with its headers,")
    return Source(tuple(lines))


def _require_small(size: int, what: str) -> None:
    if size > MOST_BYTES:
        raise BuildError(f"{what} is above the limit of {MOST_BYTES >> 20} MiB.")


def _expand(
    text: str, path: Path | None, folders: Sequence[Path], first: int, open_files: tuple[Path, ...]
) -> Iterator[Line]:
    _require_small(len(text), "The source")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).removesuffix("\n")
    guarded = False
    open_files += (path.resolve(),) if path else ()
    both = zip(text.split("\n"), blank_comments(text).split("\n"), strict=True)
    for number, (line, code) in enumerate(both, first):
        place = Place(str(path) if path else None, number, line)
        directive = _DIRECTIVE.match(code)
        if not directive:
            yield line, place
        elif directive[1] == "include":
            found = _INCLUDE.match(line)
            if not found:
                yield line, place
                continue
            header = _find_header(found, path, folders)
            if header is None:  # left to itself, NVIDIA would take the host's C headers
                yield f"#error '{found[1] or found[2]}' file not found", place
            elif header.resolve() not in open_files:
                yield from _expand(read_source_file(header), header, folders, 1, open_files)
            yield " " * found.end() + line[found.end() :], place  # a comment may start here
        elif directive[1].startswith("pragma") and open_files and not guarded:
            guard, guarded = f"CLNB_ONCE_{os.fsencode(open_files[-1]).hex()}", True
            yield from [(f"#ifndef {guard}", None), (f"#define {guard}", None)]
        else:
            yield line[len(code.rstrip()) :], place
    if guarded:
        yield "#endif", None


def _find_header(found: re.Match[str], path: Path | None, folders: Sequence[Path]) -> Path | None:
    beside = [path.parent if path else Path()]
    search = [*beside, *folders, Path()] if found[1] else [*folders, *beside]
    if package := importlib.util.find_spec("pyopencl"):  # for pyopencl-complex.h and its like
        search.append(Path(package.origin or "").with_name("cl"))
    name = (found[1] or found[2]).replace("\\", "/")
    return next((folder / name for folder in search if os.path.isfile(folder / name)), None)


def _without_definitions(body: str, names: set[str]) -> str:
    """A macro given from outside wins over the source's own #define of it."""
    for found in reversed(list(_DEFINE.finditer(blank_comments(body)))):
        if found[1] in names:
            written = body[found.start() : found.end()]
            # A comment that opens on this line may close on a later one.
            opened = written.rfind("/*") > written.rfind("*/") and "//" not in written
            kept = "\n" * written.count("\n") + "/*" * opened
            body = body[: found.start()] + kept + body[found.end() :]
    return body
