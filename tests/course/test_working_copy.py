"""What `clnb lab` copies, and what it leaves alone."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from saved_outputs import LESSONS

from clnb._notebook.commands.lab import describe
from clnb._notebook.commands.working_copy import RECORD, update_working_copy

FIRST, SECOND, THIRD = (path.name for path in sorted(LESSONS.glob("[0-9]*.ipynb"))[:3])


def clnb_lab(*arguments, cwd, **environment):
    command = [sys.executable, "-m", "clnb", "lab", "--copy-only", *arguments]
    environment = os.environ | environment
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "Zoë's cours d'été"
    update_working_copy(folder)
    return folder


@pytest.fixture
def course(tmp_path):
    """An early edition, with two lessons."""
    (tmp_path / "course/notebooks").mkdir(parents=True)
    for name in FIRST, SECOND:
        shutil.copy(LESSONS / name, tmp_path / "course/notebooks")
    return tmp_path / "course"


def test_the_copy_has_the_same_cells_and_no_outputs(copy):
    for path in LESSONS.glob("*.ipynb"):
        saved, copied = (nbformat.read(folder / path.name, 4) for folder in (LESSONS, copy))
        nbformat.validate(copied)
        for before, after in zip(saved.cells, copied.cells, strict=True):
            assert after.metadata == before.metadata
            if after.cell_type == "code":
                assert after.source == before.source
                assert (after.outputs, after.execution_count) == ([], None)


def test_every_link_stays_in_the_copy_and_leads_somewhere(copy):
    texts = {path: path.read_text(encoding="utf-8") for path in copy.rglob("*.md")}
    for path in copy.glob("*.ipynb"):
        cells = nbformat.read(path, 4).cells
        texts[path] = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    targets = {
        (path.parent / link).resolve()
        for path, text in texts.items()
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)(`+).+?\1", "", text))
    }
    assert {copy / "docs/tuning.md", copy / "index.ipynb", copy / SECOND} <= targets
    assert [path for path in targets if not (path.exists() and copy in path.parents)] == []


def test_a_new_edition_adds_and_updates_but_keeps_the_learners_work(tmp_path, course):
    folder = tmp_path / "mine"
    assert update_working_copy(folder, course).is_first_copy
    (folder / FIRST).write_text("my answers")
    for name in FIRST, SECOND, THIRD:
        shutil.copy(LESSONS / THIRD, course / "notebooks" / name)

    changes = update_working_copy(folder, course)
    assert (changes.kept, changes.updated, changes.added) == ([FIRST], [SECOND], [THIRD])
    assert (folder / SECOND).read_bytes() == (folder / THIRD).read_bytes()
    assert SECOND in describe(changes, folder) and THIRD in describe(changes, folder)
    assert update_working_copy(folder, course).kept == [FIRST]
    assert (folder / FIRST).read_text() == "my answers"


@pytest.mark.parametrize("record", [None, b"\xff\x00 spoilt"])
def test_files_of_unknown_origin_are_kept(tmp_path, course, record):
    (tmp_path / FIRST).write_text("")
    (tmp_path / SECOND).mkdir()
    if record:
        (tmp_path / RECORD).write_bytes(record)
    assert update_working_copy(tmp_path, course).kept == [FIRST, SECOND]
    assert (tmp_path / FIRST).read_text() == ""


def test_the_default_folder_is_not_made_inside_itself(tmp_path):
    assert clnb_lab("--port", "8890", cwd=tmp_path).returncode == 0
    [folder] = tmp_path.iterdir()
    (folder / FIRST).unlink()
    assert FIRST in clnb_lab(cwd=folder).stdout
    assert (folder / FIRST).exists() and not (folder / folder.name).exists()


def test_a_name_that_the_console_cannot_show(tmp_path):
    assert clnb_lab("课程", cwd=tmp_path, PYTHONIOENCODING="cp1252").returncode == 0
    assert (tmp_path / "课程" / FIRST).exists()


@pytest.mark.parametrize("arguments", [["notes.txt"], ["my", "lessons"]], ids=" ".join)
def test_what_is_not_one_folder_is_refused(tmp_path, arguments):
    (tmp_path / "notes.txt").write_text("mine")
    result = clnb_lab(*arguments, cwd=tmp_path)
    assert result.returncode and arguments[-1] in result.stderr and "Traceback" not in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
