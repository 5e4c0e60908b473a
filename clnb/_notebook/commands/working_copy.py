"""A learner's own copy of the course: the lessons, with `docs` and `solutions` among them."""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# The digest of each file as it was copied. A file that still has it holds no work of the learner's.
RECORD = ".clnb-copied"

_PACKAGE = Path(__file__).parents[2]
COURSE = _PACKAGE / "_course" if (_PACKAGE / "_course").is_dir() else _PACKAGE.parent


@dataclass
class Changes:
    """Files, by their names in the working folder."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # the learner has changed these
    current: list[str] = field(default_factory=list)

    @property
    def is_first_copy(self) -> bool:
        return not any(map(is_lesson, self.updated + self.kept + self.current))


def is_lesson(name: str) -> bool:
    return name.endswith(".ipynb") and name[0].isdigit()


def update_working_copy(folder: Path, course: Path = COURSE) -> Changes:
    """Adds the files that are missing, and replaces old ones that the learner has not changed."""
    folder.mkdir(parents=True, exist_ok=True)
    record, changes = _read_record(folder), Changes()
    try:
        for name, content in _files(course):
            path = folder / name
            present = path.read_bytes() if path.is_file() else None
            if present == content:
                changes.current.append(name)
            elif not os.path.lexists(path):
                _write(path, content)
                changes.added.append(name)
            elif present is not None and _digest(present) == record.get(name):
                _write(path, content)
                changes.updated.append(name)
            else:
                changes.kept.append(name)
                continue
            record[name] = _digest(content)
    finally:
        _write(folder / RECORD, "".join(f"{d} {name}\n" for name, d in record.items()).encode())
    return changes


def _files(course: Path) -> Iterator[tuple[str, bytes]]:
    # The lessons move up from `notebooks`, so the links between them and the manual change.
    for path in sorted(course.glob("notebooks/*.ipynb")):
        yield path.name, _without_outputs(path.read_bytes()).replace(b"](../", b"](")
    for pattern in "docs/**/*.md", "docs/images/*.png", "solutions/*/*.*":
        for path in sorted(course.glob(pattern)):
            content = path.read_bytes()
            if path.suffix == ".md":
                content = content.replace(b"../notebooks/", b"../")
            yield path.relative_to(course).as_posix(), content


def _without_outputs(saved: bytes) -> bytes:
    """Saved outputs would answer each "Predict", and show untried exercises as failed."""
    notebook = json.loads(saved)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


def _read_record(folder: Path) -> dict[str, str]:
    path = folder / RECORD
    lines = path.read_text("utf-8", errors="replace").splitlines() if path.exists() else []
    return {name: digest for digest, _, name in (line.partition(" ") for line in lines)}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write(path: Path, content: bytes) -> None:
    """All or nothing: half a lesson, left by a full disk, would later pass for a learner's work."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
