"""The CSV file, each student's feedback, and the summary."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from .._base import render
from .._base.errors import ArgumentError
from .._base.words import counted, listed
from .results import Marks, NotebookRow

_OWN_COLUMNS = ("file", "total", "reason")
_MOST_LISTED = 10


def require_writable(path: Path) -> None:
    """Leaves the file as it is."""
    if path.suffix.lower() in (".ipynb", ".py"):
        raise ArgumentError(f"The marks would replace {path}. Name a file such as marks.csv.")
    is_new = not os.path.lexists(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()
        if is_new:
            path.unlink()
    except OSError as error:
        raise ArgumentError(_cannot_write(path, error)) from None


def _cannot_write(path: Path, error: OSError) -> str:
    is_locked = isinstance(error, PermissionError) and os.path.isfile(path)
    cure = " If another program has it open, close it there." if is_locked else ""
    return f"{path} cannot be written: {error.strerror}.{cure}"


def write_csv(marks: Marks, path: Path) -> None:
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
    names = [f"{name} (exercise)" if name in _OWN_COLUMNS else name for name in marks.exercises]
    writer.writerow(["file", *map(_as_text, names), "total", "reason"])
    for row in marks.rows:
        scores = [row.results[name].score for name in marks.exercises]
        writer.writerow([_as_text(row.file), *scores, row.total, _as_text(row.reason)])
    text = table.getvalue()
    # Excel needs the byte order mark to read UTF-8, and other readers are better off without it.
    data = text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")
    try:
        path.write_bytes(data)
    except OSError as error:  # it was opened in a spreadsheet in the meantime
        with tempfile.NamedTemporaryFile(prefix="marks-", suffix=".csv", delete=False) as spare:
            spare.write(data)
        raise ArgumentError(f"{_cannot_write(path, error)} The marks are in {spare.name}") from None


def _as_text(text: str) -> str:
    """A spreadsheet takes what starts with one of these signs for a formula."""
    return f"'{text}" if re.match(r"[\s=+\-@＝＋－＠]", text) else text


def feedback_paths(notebooks: Sequence[Path], folder: Path) -> list[Path]:
    """They keep the folders that tell the notebooks apart."""
    places = [Path(os.path.abspath(path)).parts for path in notebooks]
    levels = zip(*(parts[:-1] for parts in places), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    paths: dict[str, Path] = {}  # in lower case, as Windows and macOS compare names
    for parts in places:
        *folders, name = parts[shared:]
        if not shared:  # they are on different drives
            folders[0] = folders[0].strip(":\\")
        path = folder.joinpath(*folders, f"{Path(name).stem}.txt")
        while str(path).lower() in paths:
            path = path.with_stem(f"{path.stem}_")
        paths[str(path).lower()] = path
    return list(paths.values())


def write_feedback(marks: Marks, paths: Sequence[Path]) -> None:
    for row, path in zip(marks.rows, paths, strict=True):
        try:
            path.write_text(_feedback(row, marks), encoding="utf-8", errors="backslashreplace")
        except OSError as error:
            raise ArgumentError(_cannot_write(path, error)) from None


def _feedback(row: NotebookRow, marks: Marks) -> str:
    parts = [f"{Path(row.file).name}\nTotal: {_out_of(row.total, len(row.results))}"]
    for name, result in row.results.items():
        heading = f"{name}: {_out_of(result.score, 1)}"
        parts.append(f"{heading}\n{'-' * len(heading)}\n{result.feedback.rstrip()}")
    if marks.left_out:
        parts.append(about_left_out(marks.left_out))
    return "\n\n".join(parts) + "\n"


def _out_of(score: float | None, most: int) -> str:
    return "not marked yet" if score is None else f"{score:g} of {most}"


def about_left_out(names: Sequence[str]) -> str:
    return (
        f"Not marked, and not in the total: {listed(names)}. The answer is a Python function, "
        "and marking runs no student's Python."
    )


@render.text.register
def _summary(marks: Marks) -> str:
    totals = [row.total for row in marks.rows if row.total is not None]
    unmarked = [row for row in marks.rows if row.total is None]
    lines = [f"Marked {counted(len(totals), 'notebook')}."]
    if totals:
        lines[0] += f" The mean total is {sum(totals) / len(totals):.2f} of {len(marks.exercises)}."
    if marks.left_out:
        lines.append(about_left_out(marks.left_out))
    if unmarked:
        lines.append(f"No total for {counted(len(unmarked), 'notebook')}. Look at each yourself:")
    for row in unmarked[:_MOST_LISTED]:
        first = next(result for result in row.results.values() if result.score is None)
        lines.append(f"  {row.file}: {first.reason}")
    if len(unmarked) > _MOST_LISTED:
        lines.append(f"  and {len(unmarked) - _MOST_LISTED} more")
    return "\n".join(lines)
