"""What a learner sees of an exercise."""

import numpy as np
import pytest

import clnb
from clnb import exercises

EVERY = [exercise for group in exercises.by_lesson.values() for exercise in group]
WRONG = """%%cl
kernel void double_it(global const float *a, global float *out) {
    int i = get_global_id(0);
    out[i] = i == 5 ? a[i] : 2 * a[i];
}"""


def message(exercise, source):
    with pytest.raises(AssertionError) as caught:
        exercise.grade(source)
    return str(caught.value)


def test_every_task_shows_an_example_and_its_starter_but_no_hint():
    for exercise in EVERY:
        bundle = exercise._repr_mimebundle_()
        assert bundle == exercise._repr_mimebundle_()
        assert exercise.task in bundle["text/plain"]
        assert exercise.starter.rstrip() in bundle["text/plain"]
        assert "should give" in bundle["text/html"] and "`" not in bundle["text/html"]
        assert exercise._hints and not any(h in bundle["text/plain"] for h in exercise._hints)


def test_hints_come_one_at_a_time():
    settings = {"task": "", "inputs": lambda rng, n: {}, "reference": lambda n: {"out": [n]}}
    exercise = clnb.Exercise("k", hints=["Look.", "Think."], **settings)
    shown = [repr(exercise.hint()) for _ in range(3)]
    assert shown == ["Hint 1 of 2: Look.", "Hint 2 of 2: Think.", "Hint 1 of 2: Look."]
    assert repr(clnb.Exercise("k", **settings).hint()) == "k has no hints."


def test_a_failure_sets_expected_beside_actual():
    source = WRONG.removeprefix("%%cl")
    a = exercises.double_it.run(source, n=13)["a"]
    rows = [line.split() for line in message(exercises.double_it, source).splitlines()]
    assert ["a", "expected", "actual"] in rows
    assert ["out[4]", f"{a[4]:g}", f"{2 * a[4]:g}", f"{2 * a[4]:g}"] in rows
    assert ["out[5]", f"{a[5]:g}", f"{2 * a[5]:g}", f"{a[5]:g}", "*"] in rows


def test_a_2d_failure_shows_the_rows_round_the_first_wrong_value():
    exercise = clnb.Exercise(
        "k",
        task="",
        inputs=lambda rng, width, height: {},
        reference=lambda width, height: {"out": np.arange(width * height).reshape(height, width)},
        sizes=[(16, 16)],
        local_size=(8, 8),
    )
    body = "int i = get_global_id(1) * 16 + get_global_id(0); out[i] = i == 169 ? -1 : i;"
    text = message(exercise, f"kernel void k(global int *out) {{ {body} }}")
    assert "out[169] (row 10, column 9) is wrong" in text
    expected, actual = (" ".join(part.split()) for part in text.split("Actual out"))
    assert "10 167 168 169 170" in expected and "10 167 168 -1 * 170" in actual


def test_in_a_notebook(notebook):
    notebook.run("from clnb import exercises\nclnb.config.auto_check = False")
    assert "Exercise: double_it" in notebook.run("exercises.double_it").text
    grade = "exercises.double_it.grade(double_it)"

    notebook.run(WRONG)
    failed = notebook.run(grade, raises="AssertionError")
    assert failed.outputs[-1]["text/plain"].splitlines() == [
        f"----> 1 {grade}",
        "AssertionError: Not yet. The reason is above.",
    ]
    assert "double_it fails for 13 elements: out[5] is wrong." in failed.text
    first, second = failed.html.index("Hint 1 of 2"), failed.html.index("Hint 2 of 2")
    between = failed.html[first:second]
    assert between.count("<div") > between.count("</div") and "<span>▾" not in failed.html
    assert notebook.run(grade, raises="AssertionError").outputs == failed.outputs
    assert not notebook.run(f"try: {grade}\nexcept AssertionError: pass").outputs

    notebook.run(WRONG.replace("i == 5", "i === 5"), raises="BuildError")
    assert "its cell failed to build" in notebook.run(grade, raises="AssertionError").text

    notebook.run(WRONG.replace("i == 5", "0"))
    passed = "double_it passes: right at 3 sizes, no bugs found.\n"
    assert notebook.run(grade).text == passed

    notebook.run(
        "evil = clnb.Exercise('<script>', task='<script>`<script>`', starter='// <script>',"
        " hints=['<script>'], inputs=lambda rng, n: {}, reference=lambda n: {'out': [n]})"
    )
    shown = [notebook.run(cell) for cell in ("evil", "evil.hint()")]
    shown.append(notebook.run("evil.grade('<script>')", raises="AssertionError"))
    assert all("&lt;script&gt;" in r.html and "<script>" not in r.html for r in shown)


def test_slips_in_asking_for_a_grade():
    with pytest.raises(AttributeError, match="Did you mean double_it"):
        exercises.dobule_it  # noqa: B018
    with pytest.raises(AssertionError, match=r"exercises\.double_it\.grade\(double_it\)"):
        exercises.double_it.grade()
