"""Large, endless and broken launches."""

import numpy as np
import pytest

import clnb
from clnb._trace import trace as trace_module

pytestmark = pytest.mark.usefixtures("cpu")  # some of these kernels crash or never end

DOUBLE = "kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }"


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(clnb.config, "trace_accesses", 6400)
    monkeypatch.setattr(clnb.config, "check_seconds", 0.5)


def test_a_million_work_items_are_sampled_and_all_run():
    a = np.ones(1 << 20, np.float32)
    with clnb.trace() as trace:
        clnb.build(DOUBLE)["twice"](a, local_size=64)
    [launch] = trace.launches
    assert not trace.complete
    assert "4 of 16,384 work-groups" in launch.notes[0]
    assert launch.lines[1].global_reads == len(launch.work_items) == 256
    assert np.array_equal(launch.accesses.element, launch.accesses.x)
    assert (a == 2).all()


@pytest.mark.parametrize(
    "loop",
    [
        "while (a[i] > 0) a[i]++;",
        "for (long j = 0; j >= 0; j++) { a[i]++; barrier(CLK_GLOBAL_MEM_FENCE); }",
    ],
)
def test_an_endless_loop_gives_a_trace_and_then_an_error(loop, small_limits):
    source = f"kernel void k(volatile global float *a) {{ int i = get_global_id(0); {loop} }}"
    kernel = clnb.build(source)["k"]
    with pytest.raises(clnb.KernelError, match="timeout="), clnb.trace() as trace:
        kernel(np.ones(128, np.float32), local_size=64)
    [launch] = trace.launches
    assert not launch.complete
    assert "config.trace_accesses" in launch.notes[0]
    assert 1000 < len(launch.accesses) <= 6400
    assert launch.total.coalescing == 1  # a warp that was cut in half would look scattered


def test_a_long_kernel_is_cut_off_and_still_runs(small_limits):
    source = """kernel void k(global float *a) {
        for (int n = 0; n < 500; n++) a[get_global_id(0)] += 1;
    }"""
    a = np.zeros(64, np.float32)
    with clnb.trace() as trace:
        clnb.build(source)["k"](a, local_size=64, timeout=60)
    assert not trace.complete
    assert (trace.lines[2].coalescing, trace.lines[2].divergence) == (1, 0)
    assert (a == 500).all()


def test_an_overrun_is_recorded_and_pointed_out():
    source = "kernel void k(global float *a) { float x = a[(int)get_global_id(0) - 1]; }"
    with clnb.trace() as trace:
        clnb.build(source)["k"](np.ones(8, np.float32), global_size=8)
    [launch] = trace.launches
    assert launch.accesses.element.tolist() == list(range(-1, 7))
    assert "outside a" in launch.notes[0]


def test_several_launches(monkeypatch):
    monkeypatch.setattr(trace_module, "MOST_LAUNCHES", 2)
    a, kernel = np.ones(4, np.float32), clnb.build(DOUBLE)["twice"]
    with clnb.trace() as trace:
        for _ in range(3):
            kernel(a)
    kernel(a)
    assert [launch.traced for launch in trace.launches] == [True, True, False]
    assert not trace.complete
    assert (a == 16).all()
    with pytest.raises(clnb.Error, match="3 launches"):
        _ = trace.lines


def test_no_launch():
    with clnb.trace() as trace:
        pass
    assert not trace.complete
    with pytest.raises(clnb.Error, match="No kernel was launched"):
        _ = trace.lines


def test_a_loop_that_cannot_end_is_named(small_limits):
    source = "kernel void k(volatile global float *a) {\n    while (a[0] > 0) {}\n}"
    with pytest.raises(clnb.KernelError), clnb.trace() as trace:
        clnb.build(source)["k"](np.ones(4, np.float32))
    assert not trace.complete and "The loop on line 2 never ends" in trace.launches[0].notes[0]


def test_what_cannot_be_simulated_is_named_and_still_runs():
    source = 'kernel void k(global float *a) {\n    __asm__ volatile("");\n    a[0] = 5;\n}'
    a = np.zeros(1, np.float32)
    with clnb.trace() as trace:
        clnb.build(source)["k"](a)
    assert not trace.launches[0].traced and "line 2" in trace.launches[0].notes[0]
    assert a[0] == 5
