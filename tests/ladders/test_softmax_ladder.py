"""The softmax ladder, against float64 and under the checker."""

import numpy as np
import pytest

import clnb
from clnb import ladders

each_step = pytest.mark.parametrize("step", ladders.softmax.values(), ids=list(ladders.softmax))
LARGEST = np.finfo(np.float32).max


def random(*shape):
    return 3 * np.random.default_rng(shape).standard_normal(shape, dtype=np.float32)


def assert_right(step, x):
    out = np.full_like(x, -1)
    step(x, out)
    with np.errstate(invalid="ignore"):
        powers = np.exp(x.astype(np.float64) - x.max(axis=1, keepdims=True))
    np.testing.assert_allclose(out, powers / powers.sum(axis=1, keepdims=True), 1e-5, 1e-37)


@each_step
def test_rows_of_any_length(step, hardware):
    # Five rows of an odd length start at every place inside a float4.
    for cols in [1, 2, 3, 4, 5, 6, 7, 255, 257, 1024, 16384, 16391, 40_002]:
        assert_right(step, random(5, cols))
    assert_right(step, random(70_001, 1)[:: 1 if hardware.type == "gpu" else 100].copy())


@each_step
@pytest.mark.parametrize("cols", [3, 1001, 20_001])
def test_infinite_and_large_numbers(step, cols, hardware):
    x = random(12, cols)
    x[0] += 1e4
    x[1] -= 1e4
    x[2, ::2] = -np.inf
    x[3, :-1] = -np.inf
    x[4, 1:] = -np.inf
    x[5] = -LARGEST
    x[6, :2] = LARGEST, -LARGEST
    x[7] = np.sort(x[7])
    x[8] = -np.inf  # this row and the next two have no softmax
    x[9, -1] = np.inf
    x[10, cols // 2] = np.nan
    assert_right(step, x)


@each_step
def test_the_checker_finds_nothing(step):
    small = step.define(GROUP=8, **{"ITEMS": 2} if "ITEMS" in step.defines else {})
    with clnb.check() as report:
        assert_right(small, random(5, 103))
        assert_right(step, random(2, 7))
    assert report.ok, report
    assert not report.warnings, report


def test_a_slice_that_starts_inside_a_float4(hardware):
    x, out = random(4, 33), clnb.zeros((5, 33), np.float32)
    ladders.softmax["vectorised"](clnb.array(x)[1:], out[2:])
    np.testing.assert_allclose(out.get().sum(axis=1), [0, 0, 1, 1, 1], rtol=1e-6)


def test_bad_arguments():
    x = random(2, 3)
    with pytest.raises(clnb.ArgumentError, match=r"shape \(2, 3\), not \(3, 2\)"):
        ladders.softmax["online"](x, random(3, 2))
    with pytest.raises(clnb.ArgumentError, match="shares memory with x"):
        ladders.softmax["online"](x, x)
