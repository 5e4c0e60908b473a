"""`exercises.progress()` reads this kernel's verdicts, and those in saved notebooks."""

import json
from pathlib import Path

import pytest

import clnb
from clnb import exercises
from clnb._base import render
from clnb.exercises import _saved_verdicts

ROOT = Path(__file__).parents[2]
SOLUTION = ROOT / "solutions" / "01-first-kernel" / "double_it.cl"


@pytest.fixture(autouse=True)
def new_kernel(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for lesson in exercises.by_lesson.values():
        for exercise in lesson:
            monkeypatch.setattr(exercise, "_last_verdict", None)


@pytest.fixture(scope="module")
def outputs():
    """What Jupyter saves of a real pass and a real failure."""
    shown = render.as_bundle(exercises.double_it.grade(SOLUTION))
    with pytest.raises(AssertionError) as failure:
        exercises.double_it.grade(exercises.double_it.starter)
    return {
        True: {"output_type": "execute_result", "data": shown},
        False: {"output_type": "error", "ename": "AssertionError", "evalue": str(failure.value)},
    }


def save(name, *outputs, source="exercises.double_it.grade(double_it)"):
    cells = [{"cell_type": "code", "source": [source], "outputs": [one]} for one in outputs]
    Path(name).write_text(json.dumps({"cells": cells}), encoding="utf-8")


def verdict():
    return exercises.progress().by_lesson["01-first-kernel"]["double_it"]


def test_nothing_is_tried_at_first_and_nothing_is_stored(tmp_path):
    progress = exercises.progress()
    assert {one for lesson in progress.by_lesson.values() for one in lesson.values()} == {None}
    assert "[ ] double_it" in repr(progress)
    assert list(tmp_path.iterdir()) == []


def test_the_saved_starters_are_not_solved_yet():
    progress = exercises.progress(ROOT / "notebooks")
    assert (progress.solved, progress.unread) == ([], [])
    assert set(progress.by_lesson["01-first-kernel"].values()) == {False}
    assert "fail" not in repr(progress) + render.html(progress)


def test_one_saved_pass_is_enough(outputs):
    save("a.ipynb", outputs[False])
    assert verdict() is False
    save("b.ipynb", outputs[True], outputs[False])
    save("c.ipynb", outputs[False])
    progress = exercises.progress()
    assert progress.solved == ["double_it"]
    assert repr(progress).startswith("You have solved 1 of ")
    assert "[x] double_it" in repr(progress)
    assert "✓</span>&nbsp;double_it" in render.html(progress)


def test_a_printed_pass_counts_but_only_from_a_cell_that_grades(outputs):
    printed = {"output_type": "stream", "text": ["first\n", outputs[True]["data"]["text/plain"]]}
    save("a.ipynb", printed, source="print(notes)")
    assert verdict() is None
    save("a.ipynb", printed)
    assert verdict() is True


def test_this_kernel_wins(outputs):
    save("a.ipynb", outputs[False])
    exercises.double_it.grade(SOLUTION)
    assert verdict() is True
    save("a.ipynb", outputs[True])
    with pytest.raises(AssertionError):
        exercises.double_it.grade(exercises.double_it.starter)
    assert verdict() is False


def test_damaged_and_huge_notebooks_are_named_and_left_out(outputs, monkeypatch):
    monkeypatch.setattr(_saved_verdicts, "MOST_BYTES", 300_000)
    damaged = [b"", b"\xff\x00\x81", b'{"cells": [', b"[]", b'{"cells": 3}', b"[" * 200_000]
    for n, content in enumerate(damaged):
        Path(f"a&{n}.ipynb").write_bytes(content)
    Path("folder.ipynb").mkdir()
    Path("._good.ipynb").write_bytes(b"\0\5")
    save("huge.ipynb", {"text": "crossfade passes: " + " " * 300_000})
    save("good.ipynb", None, 3, {"data": [], "text": [1], "evalue": {}}, outputs[True])
    Path("odd.ipynb").write_text('{"cells": [1, {"source": ".grade", "outputs": 2}]}')
    progress = exercises.progress()
    assert progress.solved == ["double_it"]
    assert progress.unread == [f"a&{n}.ipynb" for n in range(6)] + ["folder.ipynb", "huge.ipynb"]
    assert "a&amp;4.ipynb and 3 more." in render.html(progress)


@pytest.mark.parametrize("folder", ["missing", 3])
def test_a_wrong_folder_is_an_error(folder):
    with pytest.raises(clnb.ArgumentError, match="is not a folder"):
        exercises.progress(folder)
