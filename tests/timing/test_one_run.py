"""However often a function is timed, things end as one run leaves them."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import clnb

SOURCE = """
#ifndef STEP
#define STEP 1
#endif
kernel void next(global const float *x, global float *y) {
    y[get_global_id(0)] = x[get_global_id(0)] + STEP;
}
"""


@pytest.fixture(scope="module")
def step():
    return clnb.build(SOURCE)["next"]


def pair(make):
    return [make(np.full(8, value, np.float32)) for value in (100, 0)]


@pytest.mark.parametrize("make", [np.array, clnb.array])
@pytest.mark.parametrize("repeats", [1, 2])
def test_swapped_buffers(step, make, repeats):
    (a, b), listed, state = pair(make), pair(make), SimpleNamespace(pair=tuple(pair(make)))
    starts = set()

    def fn():
        nonlocal a, b
        starts.update(float(x[0]) for x in (a, listed[0], state.pair[0]))
        for _ in range(5):
            for buffers in (a, b), listed, state.pair:
                step(*buffers)
            a, b, state.pair = b, a, state.pair[::-1]
            listed.reverse()

    clnb.benchmark(fn, repeats=repeats)
    assert starts == {100}
    assert [a[0], listed[0][0], state.pair[0][0], b[0]] == [105, 105, 105, 104]


@pytest.mark.parametrize("make", [np.array, clnb.array])
def test_an_array_that_python_changes_before_the_launch(step, make):
    a, b = pair(make)

    def fn(group=8):
        a[...] = np.asarray(a) / 100
        step(a, b, local_size=group)

    result = clnb.tune(fn, {"group": [2, 4, 8]}, verify=lambda: b == 2)
    assert [trial.status for trial in result.trials] == ["ok"] * 3
    assert (a[0], b[0]) == (100, 0)
    clnb.benchmark(fn, repeats=2)
    assert (a[0], b[0]) == (1, 2)


def test_arrays_that_are_out_of_sight(step):
    a, b = pair(np.array)
    hidden = itertools.repeat((a, b))  # nothing can look inside

    def fn(group=8):
        x, y = next(hidden)
        x /= 100
        step(x, y, local_size=group)

    clnb.benchmark(fn, repeats=2)
    assert (a[0], b[0]) == (1, 2)
    a[:], b[:] = 100, 0
    result = clnb.tune(fn, {"group": [2, 4]}, verify=lambda: b == 2)
    assert "cannot undo" in result.trials[1].reason


def test_a_cell_keeps_its_variables_and_its_name(notebook):
    notebook.run(f"%%cl\n{SOURCE}")
    notebook.run("a, b, t, n = np.full(8, 100.0), np.zeros(8), 0, 5")
    loop = "for _ in range(n):\n    next_(a, b)\n    a, b = b, a\n    t += 1"
    assert notebook.run(f'%%cl_time -n "{{n}} steps"\n{loop}').text.startswith("5 steps on")
    assert notebook.run("print(a[0], b[0], t)").text == "105.0 104.0 5\n"


def test_a_misspelt_macro_has_no_winner(step):
    a, b = pair(np.array)
    same = clnb.tune(lambda n: step.define(STPE=n)(a, b), {"n": [1, 2]})
    with pytest.raises(clnb.Error, match="STPE"):
        _ = same.best
    assert "No winner" in repr(same)

    def fn(n, group):
        step.define(STPE=n)(a, b, local_size=group)

    partly = clnb.tune(fn, {"n": [1, 2], "group": [4, 8]})
    assert partly.best["group"] in (4, 8) and "never uses the macro STPE" in repr(partly)
    assert "never" not in repr(clnb.tune(lambda n: step.define(STEP=n, X=1)(a, b), {"n": [1, 2]}))


def test_a_parameter_keeps_its_column(step):
    a, b = pair(np.array)
    [row] = clnb.tune(lambda device: step(a, b), {"device": ["mine"]}).to_dicts()
    assert (row["device"], row["trial_device"]) == ("mine", clnb.current_device().name)


def test_long_names_are_cut_where_they_agree():
    call = "matmul_tiled(a, b, out, n, global_size=(1024, 1024), timeout=5, local_size=({0}, {0}))"
    timings = [clnb.benchmark(int, name=call.format(size), repeats=1) for size in (8, 16)]
    assert all(f"local_size=({size}, {size})" in repr(clnb.compare(timings)) for size in (8, 16))
