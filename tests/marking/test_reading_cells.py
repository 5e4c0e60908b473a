"""Which kernel a notebook leaves under an exercise's name."""

import pytest
from submissions import cl, kernel, marked_here, write

import clnb

HELPERS = "%%cl helpers -D TWO=2\nfloat twice(float x) { return TWO * x; }"
PASSING = {
    "the last of two": [cl("a[i]"), cl()],
    "after one that does not build": [cl("oops"), cl()],
    "a macro": [cl("K * a[i]", "-D K=2  # a remark")],
    "use": [HELPERS, cl("twice(a[i])", "--use helpers")],
    "use through another": [
        HELPERS,
        "%%cl more --use=helpers\nfloat same(float x) { return twice(x); }",
        cl("same(a[i])", "--use more"),
    ],
    "use as it was then": [HELPERS, cl("twice(a[i])", "--use helpers"), HELPERS.replace("2", "3")],
    "named by a macro": [f"%%cl\n#define NAME(x) double_##x\n{kernel(name='NAME(it)')}"],
    "only mentioned later": [cl(), f"%%cl\n// like double_it\n{kernel('oops', 'other')}"],
    "under blank lines and %%time": [f"\n\n%%time\n{cl()}"],
    "from written files": [
        "%%writefile two.h\n#define TWO 2",
        f'%%writefile k.cl\n#include "two.h"\n{kernel("TWO * a[i]")}',
        "import clnb\n%cl k.cl",
    ],
    "beside Python that is broken": ["%cl_check double_it(", cl(), "double_it = None"],
}
FAILING = {
    "the last is wrong": ([cl(), cl("a[i]")], "result", "is wrong"),
    "the last does not build": ([cl(), cl("oops")], "build", "oops"),
    "the last is no kernel": ([cl(), cl().replace("kernel ", "")], "build", '"kernel" in front'),
    "in a Python string": ([f'text = """\n{cl()}"""'], "missing", "start its cell with %%cl"),
    "under a comment": ([f"# mine\n{cl()}"], "missing", "no %%cl cell"),
    "a variable in braces": (["k = 2", cl("K * a[i]", "-D K={k}")], "build", "runs no Python"),
    "a variable after $": (["k = 2", cl("K * a[i]", "-D K=$k")], "build", "in place of $k"),
    "an unknown option": ([cl(line="--fast")], "build", "no option --fast"),
    "an option with no value": ([cl(line="-D")], "build", "-D"),
    "use of nothing": ([cl(line="--use helpers")], "build", "no such program"),
    "use of a broken one": ([HELPERS + " oops", cl(line="--use helpers")], "build", "oops"),
    "a missing file": (["%cl gone.cl"], "build", "no file gone.cl"),
}


@pytest.mark.parametrize("case", PASSING)
def test_an_answer_is_found(case, tmp_path):
    result = marked_here(tmp_path, *PASSING[case])
    assert (result.score, result.reason) == (1, ""), result.feedback
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("case", FAILING)
def test_a_failure_has_its_reason(case, tmp_path):
    cells, stage, words = FAILING[case]
    result = marked_here(tmp_path, *cells)
    assert result.stage == stage and result.score < 1
    assert words in result.feedback and result.reason.startswith("double_it fails")


def test_an_error_is_on_the_line_that_the_student_sees(tmp_path):
    assert "line 7" in marked_here(tmp_path, "\n\n" + cl("oops")).feedback.lower()


def test_a_kernel_may_have_the_name_of_a_python_built_in(tmp_path):
    exercise = clnb.Exercise(
        "sum",
        task="Double it.",
        inputs=lambda rng, n: {"a": rng.random(n, "f4")},
        reference=lambda a: {"out": 2 * a},
        sizes=[64],
    )
    write(tmp_path / "sum.cl", kernel(name="sum"))
    assert marked_here(tmp_path, "%cl sum.cl", exercise=exercise).score == 1


def test_a_folder_that_the_worker_cannot_see_is_no_zero(tmp_path):
    assert marked_here(tmp_path / "elsewhere", cl()).score is None


def test_a_compiler_that_builds_nothing_is_no_zero(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise clnb.BuildError("The compiler could not start.")

    monkeypatch.setattr("clnb._building.builds.Build.__init__", refuse)
    result = marked_here(tmp_path, cl())
    assert result.score is None and "could not start" in result.reason
