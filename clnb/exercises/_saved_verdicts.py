"""The verdicts that `grade` left in the outputs of saved notebooks. No cell is run."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MOST_BYTES = 50_000_000
_PASS = re.compile(r"^(\w+) passes: ", re.MULTILINE)
_FAILURE = re.compile(r"(\w+) fails\b")


def saved_verdicts(folder: Path) -> tuple[dict[str, bool], list[str]]:
    """Whether each exercise passed, and the names of the notebooks that cannot be read.

    One pass is enough: nothing in a notebook says which of two outputs is the newer.
    """
    verdicts: dict[str, bool] = {}
    unread = []
    for path in sorted(folder.glob("[!.]*.ipynb")):  # macOS leaves files named ._NAME
        if (cells := _cells(path)) is None:
            unread.append(path.name)
        for cell in cells or ():
            for name, passed in _verdicts(cell):
                verdicts[name] = passed or verdicts.get(name, False)
    return verdicts, unread


def _cells(path: Path) -> list[Any] | None:
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            return None
        cells = _field(json.loads(path.read_bytes()), "cells")
    except (OSError, ValueError, RecursionError, MemoryError):
        return None
    return cells if isinstance(cells, list) else None


def _verdicts(cell: Any) -> Iterator[tuple[str, bool]]:
    outputs = _field(cell, "outputs")
    if ".grade" not in _text(cell, "source") or not isinstance(outputs, list):
        return
    for output in outputs:
        shown = _text(_field(output, "data"), "text/plain") or _text(output, "text")
        yield from ((name, True) for name in _PASS.findall(shown))
        if failure := _FAILURE.match(_text(output, "evalue")):
            yield failure[1], False


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, dict) else None


def _text(record: Any, name: str) -> str:
    """A notebook keeps text whole, or as a list of lines."""
    value = _field(record, name)
    lines = value if isinstance(value, list) else [value]
    return "".join(line for line in lines if isinstance(line, str))
