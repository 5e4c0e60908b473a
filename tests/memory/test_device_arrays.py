import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from kernels import add, kernel

import clnb


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@settings(max_examples=120)
@given(data=st.data())
def test_any_view_reads_writes_copies_and_passes_as_numpys_does(device, data):
    shape = data.draw(arrays.array_shapes(max_dims=4, max_side=6))
    index = data.draw(arrays.basic_indices(shape, min_dims=1, allow_newaxis=True))
    host = counting(*shape)
    x = clnb.array(host)
    view, expected = x[index], host[index]
    if data.draw(st.booleans()):
        view, expected = view.T, expected.T
    assert view.shape == expected.shape
    assert np.array_equal(view.get(), expected)
    assert np.array_equal(view.copy(), expected)
    view[...] = expected[...] = -counting(*view.shape)
    assert np.array_equal(x, host)
    view[...] = clnb.array(expected + 100)
    expected += 100
    kernel("global float *x", "x[i] += i;")(view, global_size=view.size, local_size=1)
    expected += counting(*view.shape)
    assert np.array_equal(x, host)


def test_blocks_move_as_rectangles(device):
    host = counting(8, 16, 32)
    x, y = clnb.array(host), clnb.zeros((4, 5, 6))
    with clnb.profile() as p:
        block = x[1:3, 2:5, 7:11].get()
        x[5:7, 1:4, :4] = block
        y[2:, 1:4, 2:] = x[5:7, 1:4, :4]
    assert [(e.kind, e.bytes) for e in p.events] == [("download", 96), ("upload", 96), ("copy", 96)]
    assert np.array_equal(y.get()[2:, 1:4, 2:], host[1:3, 2:5, 7:11])
    assert y.get().sum() == block.sum()


def test_an_aligned_slice_is_passed_without_a_copy_and_an_odd_one_works(device):
    x, fill = clnb.zeros(4096), kernel("global float *x", "x[i] += 1;")
    with clnb.profile() as p:
        fill(x[1024:2048])
    assert [event.kind for event in p.events] == ["launch"]
    fill(x[1:])
    assert np.array_equal(x, np.r_[0, np.ones(1023), np.full(1024, 2), np.ones(2048)])


def test_a_repeated_call_sees_what_has_changed_since(cpu):
    x, size, step = clnb.zeros(5), [2], np.array(1.0)
    view, k = x[1:], kernel("global float *x, float step", "x[i] += step;")
    for spec in "cpu", "cpu", "simulator", "cpu":
        clnb.use(spec)
        k(view, 10)
        k(view, step, global_size=size)
        x[0] += 1
        step += 1
        size[0] = 1
    assert x.get().tolist() == [4, 50, 41, 40, 40]


def test_zeros_of_two_gibibytes(hardware):
    count = min(1 << 29, hardware._facts.max_mem_alloc_size // 4)
    x = clnb.zeros(count)
    assert not any(x[start : start + 99].get().any() for start in range(0, count, count // 20))
    assert not x[-64:].get().any()


def test_an_overlapping_copy(device):
    x = clnb.array(counting(5))
    x[1:] = x[:-1]
    assert x.get().tolist() == [0, 0, 1, 2, 3]


def test_it_behaves_like_an_array():
    x = clnb.array([[1, 2, 3], [4, 5, 6]], np.int32)
    assert (x.shape, x.ndim, x.size, x.nbytes, len(x), x.dtype) == ((2, 3), 2, 6, 24, 2, np.int32)
    x[0] = 9
    x[1, -1] = 7
    assert (x[1, 2], np.sum(x)) == (7, 43)
    with pytest.raises(AttributeError, match=r"x.get\(\).sum"):
        x.sum()
    assert x.reshape(-1)[2:].get().tolist() == [9, 4, 5, 7]
    assert pickle.loads(pickle.dumps(x)).get().tolist() == [[9, 9, 9], [4, 5, 7]]
    assert repr(x) == "DeviceArray(shape=(2, 3), dtype=int32)"
    assert clnb.zeros((0, 3)).get().shape == (0, 3)


def test_mistakes_change_nothing():
    x = clnb.array([1, 2, 3], np.uint8)
    for index, value in [(..., 0.5), (..., 300), (..., [1, 2]), ([0, 1], 1), (..., clnb.zeros(3))]:
        with pytest.raises(clnb.ArgumentError):
            x[index] = value
    with pytest.raises(IndexError):
        x[3]
    assert x.get().tolist() == [1, 2, 3]


def test_it_is_never_converted():
    x = clnb.array(np.zeros(3))
    with pytest.raises(clnb.ArgumentError, match=r"a is a DeviceArray of float64.*np.float32"):
        add()(x, x, x)


def test_arrays_follow_the_kernel(cpu):
    x = clnb.array(counting(4))
    pinned = kernel("global float *x", "x[i] += 1;", device="simulator")
    pinned(x[1:])
    assert x.device.type == "simulator"
    add()(x, x, x)
    assert (x.device, x.get().tolist()) == (cpu, [0, 4, 6, 8])


def test_an_allocation_above_the_limit(device):
    huge = np.broadcast_to(np.float32(0), 1 << 40)
    for attempt in (
        lambda: clnb.zeros(1 << 40),
        lambda: clnb.array(huge),
        lambda: add()(huge, huge, None),
    ):
        with pytest.raises(clnb.DeviceError, match=r"4398046511104 bytes.*allows.*\d+ bytes"):
            attempt()


def test_a_slice_assigned_to_one_element_is_told_to_use_two_slices():
    x, y = clnb.zeros(3), clnb.zeros(3)
    with pytest.raises(clnb.ArgumentError, match="a slice on both sides"):
        x[0] = y[1:2]
