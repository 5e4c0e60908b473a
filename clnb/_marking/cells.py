"""The kernel that a notebook leaves under a name, from its magics alone."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.core.inputtransformer2 import TransformerManager

from .._base.confinement import StudentFolder
from .._base.errors import BuildError
from .._building.options import split_words
from .._launch.kernels import Kernel
from .._notebook.magics import names
from .._notebook.magics.building import define
from .results import AnswerResult

_WRITERS = ("writefile", "file")
_WRAPPERS = ("time", "capture")
_PYTHON_VALUE = re.compile(r"\$\w+|\{[^{}]+\}")


@dataclass(frozen=True)
class _Magic:
    name: str
    line: str
    body: str | None
    first_line: int


def kernel_named(name: str, cells: Sequence[str], folder: StudentFolder) -> Kernel | AnswerResult:
    """As after running the cells from top to bottom. Builds only those that can matter."""
    magics = [magic for cell in cells if "%" in cell for magic in _magics_in(cell)]
    namespace: dict[str, Any] = {}
    probe: dict[str, Any] = {}
    names.bind(probe, {name: None})
    (variable,) = probe  # a kernel named sum is bound as sum_
    failed: tuple[str, str] | None = None  # the line of the last magic to fail it, and why
    used = _words(" ".join(magic.line for magic in magics if "--u" in magic.line))
    unbuilt_programs: list[tuple[set[str], str]] = []
    for magic in magics:
        is_used = bool(used & _program_names(magic))
        if magic.name in _WRITERS:
            _write(magic, folder)
        elif is_used or _may_define(magic, name):
            before, reason = namespace.get(variable), ""
            try:
                define(namespace, magic.line, magic.body, magic.first_line)
            except (BuildError, UsageError) as error:
                reason = str(error)
            after = namespace.get(variable)
            if isinstance(after, names.Unbuilt) and after is not before:
                causes = [log for labels, log in unbuilt_programs if labels & _words(magic.line)]
                failed = magic.line, "\n".join([reason or repr(after).strip("<>"), *causes])
            elif reason and is_used:
                unbuilt_programs.append((_program_names(magic), reason))
            elif reason and after is None and "kernel" not in (magic.body or ""):
                failed = magic.line, reason  # the kernel may be in a file that is missing
    kernel = namespace.get(variable)
    return kernel if isinstance(kernel, Kernel) else _no_kernel(name, failed)


def _words(line: str) -> set[str]:
    return set(re.findall(r"\w+", line))


def _program_names(magic: _Magic) -> set[str]:
    """The words that may name the cell's program."""
    return _words(re.sub(r"--u\w*[ =]+\w+", "", magic.line))


def _may_define(magic: _Magic, name: str) -> bool:
    """False only if neither a file nor a macro can give the name. It saves a build."""
    text = f"{magic.line}\n{magic.body}".replace("\\\n", "")
    signs = name, "include", "##", "--u"
    return magic.body is None or any(sign in text for sign in signs)


def _no_kernel(name: str, failed: tuple[str, str] | None) -> AnswerResult:
    if failed is None:
        problem = "no %%cl cell defines it"
        advice = f"Keep the name of the starter's kernel, {name}, and start its cell with %%cl."
    elif value := _PYTHON_VALUE.search(failed[0]):
        problem = f"its cell needs Python to fill in {value[0]}"
        advice = f"Marking runs no Python. Write the value itself in place of {value[0]}."
    else:
        problem, advice = "it does not build", failed[1]
    reason = f"{name} fails: {problem}."
    return AnswerResult(0.0, "build" if failed else "missing", reason, f"{reason}\n{advice}")


def _write(magic: _Magic, folder: StudentFolder) -> None:
    try:
        *options, name = split_words(magic.line)
    except (BuildError, ValueError):  # IPython would refuse it too
        return
    place = folder.place_of(Path(name))
    kept = folder.written.get(place, "") if {"-a", "--append"} & {*options} else ""
    folder.written[place] = kept + (magic.body or "")


def _magics_in(cell: str, lines_above: int = 0) -> Iterator[_Magic]:
    """IPython turns the cell into Python, which is read and never run."""
    if not re.search(r"%(cl|writefile|file)\b", cell):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(TransformerManager().transform_cell(cell)).body
    except (SyntaxError, ValueError, RuntimeError, MemoryError):  # so the cell would not run
        return
    first_line = lines_above + cell[: len(cell) - len(cell.lstrip())].count("\n") + 2
    for statement in statements:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="run_cell_magic" | "run_line_magic"), given)):
                match [each.value if isinstance(each, ast.Constant) else None for each in given]:
                    case ["cl", str(line)]:
                        yield _Magic("cl", line, None, 1)
                    case [str(name), str(line), str(body)] if name in ("cl", *_WRITERS):
                        yield _Magic(name, line, body, first_line)
                    case [name, _, str(body)] if name in _WRAPPERS:
                        yield from _magics_in(body, first_line - 1)
