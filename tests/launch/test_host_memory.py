"""Arrays that are not NumPy's own, and arrays that are not what they seem."""

import array
import ctypes

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import clnb

SOURCE = """
kernel void bump(global float *x) { x[get_global_id(0)] += 1; }
kernel void bump_bytes(global uchar *x) { x[get_global_id(0)] += 1; }
kernel void copy(global const float *x, global float *y) {
    y[get_global_id(0)] = x[get_global_id(0)];
}
kernel void both(global float *x, global float *y) {
    x[get_global_id(0)] += 1;
    y[get_global_id(0)] += 10;
}
"""
PAINT = """
kernel void paint(write_only image2d_t out) {
    write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), 7.0f);
}
"""


@pytest.fixture
def program(hardware):
    return {**clnb.build(SOURCE).kernels, **clnb.build(PAINT).kernels}


class Tensor:
    """Shares its memory by DLPack alone."""

    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


class NeedsGradient:
    def __dlpack__(self, **options):
        raise BufferError("use tensor.detach()")

    def __array__(self, dtype=None, copy=None):
        return np.float32([1, 2])


def test_a_dlpack_array_receives_the_result(program):
    values = np.arange(6, dtype=np.float32)
    program["bump"](Tensor(values[::2]))
    assert values.tolist() == [1, 1, 3, 3, 5, 5]
    program["paint"](Tensor(values.reshape(2, 3)))
    assert values.tolist() == [7] * 6


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("bump", lambda: array.array("f", [1, 2])),
        ("bump", lambda: array.array("d", [1, 2])),
        ("bump", lambda: (ctypes.c_float * 2)(1, 2)),
        ("bump", lambda: memoryview(array.array("f", [1, 2]))),
        ("bump_bytes", lambda: bytearray([1, 2])),
    ],
)
def test_a_buffer_receives_the_result(program, name, make):
    values = make()
    program[name](values)
    assert list(values) == [2, 3]


def test_memory_that_cannot_be_written_is_only_an_input(program):
    with pytest.raises(clnb.ArgumentError, match="read-only"):
        program["bump_bytes"](b"ab")
    with pytest.raises(clnb.ArgumentError, match="detach"):
        program["bump"](NeedsGradient())
    out = np.zeros(2)
    program["copy"](NeedsGradient(), out)
    assert out.tolist() == [1, 2]


def test_a_benchmark_leaves_a_tensor_as_one_call_would(program):
    values = np.zeros(4, np.float32)
    tensor = Tensor(values)
    clnb.benchmark(lambda: program["bump"](tensor), repeats=3)
    assert values.tolist() == [1] * 4


def test_an_output_that_shows_an_element_twice_is_refused(program):
    values = np.arange(12, dtype=np.float32)
    window = sliding_window_view(values, 3, writeable=True)
    for view in window, as_strided(values, (4,), (0,)), as_strided(values, (2, 2), (16, 16)):
        with pytest.raises(clnb.ArgumentError, match="more than once"):
            program["bump"](view, global_size=view.size)
    out = np.zeros(window.shape)
    program["copy"](window, out, global_size=out.size)
    assert (out == window).all()
    program["bump"](as_strided(values, (2, 3), (12, 8)), global_size=6)  # interleaved, but apart
    assert (values - np.arange(12)).nonzero()[0].tolist() == [0, 2, 3, 4, 5, 7]


def test_two_maps_of_one_file_are_one_array(program, tmp_path):
    def mapped(mode, offset=0):
        return np.memmap(tmp_path / "data", np.float32, mode, offset, shape=4 - offset // 4)

    first = mapped("w+")
    program["both"](first, mapped("r+"))
    assert first.tolist() == [11] * 4
    with pytest.raises(clnb.ArgumentError, match="overlap"):
        program["both"](first[:3], mapped("r+", 4))
    program["both"](first[:2], mapped("r+", 8))
    assert first.tolist() == [12, 12, 21, 21]


def test_masked_elements_are_refused_everywhere(program):
    masked = np.ma.array(np.float32([[1, -999]]), mask=[[False, True]])
    for use in (
        lambda: program["bump"](masked[0]),
        lambda: program["copy"](masked[0], np.zeros(2)),
        lambda: program["paint"](masked),
        lambda: clnb.array(masked),
        lambda: clnb.image(masked),
        lambda: clnb.zeros((1, 2)).__setitem__(..., masked),
        lambda: clnb.image(np.zeros((1, 2))).__setitem__(..., masked),
    ):
        with pytest.raises(clnb.ArgumentError, match="masked"):
            use()
    program["bump"](masked[0, :1])
    assert masked.data.tolist() == [[2, -999]]
