"""Find students' notebooks, and read their code cells."""

import glob
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._base.errors import ArgumentError

Name = str | os.PathLike[str]


class NotANotebook(Exception):
    """The file was read, and what the student sent is of no use."""


def find_notebooks(names: Name | Iterable[Name]) -> list[Path]:
    """Each name is a file, a folder or a pattern, which Windows leaves for us to fill in."""
    found: dict[str, Path] = {}
    for name in [names] if isinstance(names, str | os.PathLike) else names:
        if not isinstance(name, str | os.PathLike):
            raise ArgumentError(f"A notebook is named by its path, not by {name!r}.")
        for path in _named_by(os.path.expanduser(name)):
            found.setdefault(os.path.normcase(os.path.abspath(path)), path)
    if not found:
        raise ArgumentError("There are no notebooks to mark.")
    return list(found.values())


def _named_by(name: str) -> list[Path]:
    if os.path.isdir(name):
        paths = _inside(name)
    elif os.path.lexists(name) or not set(name) & set("*?["):
        return [Path(name)]
    else:
        matches = sorted(glob.glob(name, recursive=True))
        paths = [path for m in matches for path in (_inside(m) if os.path.isdir(m) else [Path(m)])]
        paths = list(filter(_is_notebook, paths))
    if not paths:
        raise ArgumentError(f"There is no notebook in {name}.")
    return paths


def _inside(top: str) -> list[Path]:
    def refuse(error: OSError) -> None:  # or a student would be left out in silence
        raise ArgumentError(f"{error.filename} cannot be read: {error.strerror}.")

    paths = []
    for folder, folders, files in os.walk(top, onerror=refuse):
        # Jupyter's checkpoints, and what a Mac adds to a zip file.
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths += [Path(folder, name) for name in files if not name.startswith("._")]
    return sorted(filter(_is_notebook, paths), key=lambda path: path.parts)


def _is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def code_cells(path: Path) -> list[str]:
    """Raises OSError if the file cannot be opened."""
    if path.exists() and not path.is_file():
        raise NotANotebook("it is not a plain file")
    data = path.read_bytes()
    if not data.strip():
        raise NotANotebook("the file is empty")
    text = data.decode(json.detect_encoding(data), "replace")  # Notepad can save UTF-16
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise NotANotebook("it is damaged, or it is another kind of file") from None
    try:
        sheets = [notebook] if "cells" in notebook else notebook["worksheets"]  # format 3
        cells = [cell for sheet in sheets for cell in sheet["cells"]]
        return [_text(cell) for cell in cells if cell.get("cell_type") == "code"]
    except (TypeError, LookupError, AttributeError):
        raise NotANotebook("it does not have the cells of a notebook") from None


def _text(cell: dict[str, Any]) -> str:
    text = "".join(cell.get("source") or cell.get("input") or "")
    return text.replace("\r\n", "\n").replace("\r", "\n")
