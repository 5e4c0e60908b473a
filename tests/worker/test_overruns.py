"""A write just outside an array is named, and reaches no other array, on every kind of memory."""

import numpy as np
import pytest
from kernels import add, kernel

import clnb

COUNT, TOO_MANY = 100_000, 104_448


def ones(parameters="global float *x", index="i"):
    return kernel(parameters, f"x[{index}] = 1;")


@pytest.mark.parametrize(("index", "element"), [("i + 1", 1000), ("i - 1", -1)])
@pytest.mark.parametrize(
    "make",
    [np.array, clnb.array, lambda x: clnb.array(np.r_[x, x[:24], x])[1024:]],
    ids=["numpy", "device", "slice"],
)
def test_one_element_outside_names_the_array(any_memory, make, index, element):
    a, out = np.ones(1000, np.float32), make(np.zeros(1000, np.float32))
    with pytest.raises(clnb.KernelError, match=rf"out\[{element}\], but out has 1000 elements"):
        kernel("global const float *a, global float *out", f"out[{index}] = a[i];")(a, out)
    assert isinstance(out, clnb.DeviceArray) or not out.any()
    add()(a, a, out)
    assert np.asarray(out).sum() == 2000


@pytest.mark.parametrize(("count", "launched"), [(COUNT, TOO_MANY), (COUNT, 190_000), (100, 8192)])
def test_too_large_a_launch_changes_no_other_array(any_memory, count, launched):
    arrays = [clnb.zeros(count) for _ in range(5)]
    with pytest.raises(clnb.KernelError, match=rf"x\[{count}\]"):
        ones()(arrays[2], global_size=launched)
    ones()(arrays[2])
    assert [x.get().sum() for x in arrays] == [0, 0, count, 0, 0]


def test_too_large_a_launch_over_a_numpy_array(any_memory):
    x, other = np.zeros(COUNT, np.float32), clnb.zeros(COUNT)
    with pytest.raises(clnb.KernelError):
        ones()(x, global_size=TOO_MANY)
    assert not x.any()
    assert any_memory == "cpu" or not other.get().any()  # a CPU's guard pages end the worker


@pytest.mark.parametrize("beyond", [1, 4448])
@pytest.mark.parametrize("row", [1, 2])
@pytest.mark.parametrize("const", ["const", ""])
def test_a_slice_beside_another_of_its_array(any_memory, const, row, beyond):
    grid = clnb.zeros((3, 32768))
    write = ones(f"global float *x, global {const} float *y")
    with pytest.raises(clnb.KernelError, match=r"x\[32768\]"):
        write(grid[0], grid[row], global_size=32768 + beyond)
    assert not grid[1:].get().any()


def test_slices_that_touch_can_both_be_written(any_memory):
    grid = clnb.zeros((3, 1024))
    for _ in range(2):
        kernel("global float *x, global float *y", "x[i] += 1; y[i] += 2;")(grid[0], grid[1])
    assert grid.get().sum(axis=1).tolist() == [2048, 4096, 0]


def test_many_slices_inside_each_other_are_freed(any_memory):
    count = kernel("global float *x", "x[i] += 1;")
    for _ in range(2):
        x = clnb.zeros(128 * 80)
        for first in range(80):
            count(x[128 * first :])
        assert x.get()[::128].tolist() == list(range(1, 81))


def test_a_copy_from_one_margin_to_another_shows(any_memory):
    arrays = [clnb.zeros(64) for _ in range(15)]  # more than there are paints
    copy = kernel("global const float *a, global float *x", "x[i] = a[i];")
    for x in arrays[1:]:
        with pytest.raises(clnb.KernelError, match=r"x\[64\]"):
            copy(arrays[0], x, global_size=65)


def test_an_overrun_in_a_fast_loop_is_found(any_memory):
    x, shifted = clnb.zeros(64), ones("global float *x, int shift", "i + shift")
    for _ in range(1500):
        shifted(x, 0)
    with pytest.raises(clnb.KernelError, match=r"x\[64\]"):
        shifted(x, 1)
        for _ in range(5000):
            shifted(x, 0)


def test_writes_that_cross_a_whole_margin_leave_no_array_to_be_trusted(any_memory):
    x, other = clnb.zeros(64), clnb.zeros(64)
    with pytest.raises(clnb.KernelError):
        # One element more would be the first beyond a GPU's margin.
        kernel("global float *x", "for (int j = 0; j < 64 + 1024; j++) x[j] = 1;")(x, global_size=1)
    if any_memory == "cpu":  # where no crash means that the guard pages were not reached
        assert not other.get().any()
    else:
        with pytest.raises(clnb.DeviceError, match="lost"):
            other.get()


def test_views_and_images_are_copied_rightly_between_margins(any_memory):
    expected = np.arange(4 * 6 * 8, dtype=np.float32).reshape(4, 6, 8)
    x = clnb.array(expected)
    for array in x, expected:
        array[1:3, 2:, :4] = array[2:, :4, 4:].copy()
        array[0, 1:3] = 7
    assert (x[:, 1:5, 2:].get() == expected[:, 1:5, 2:]).all()
    assert (x.copy().get() == expected).all()
    back = clnb.zeros((6, 8, 4))
    back[...] = clnb.image(x.reshape(6, 8, 4))
    assert (back.get() == expected.reshape(6, 8, 4)).all()
