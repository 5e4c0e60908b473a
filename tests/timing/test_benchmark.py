"""What benchmark measures and what it leaves behind. Speed targets are in benchmarks/."""

import subprocess
import sys
import time
import tracemalloc

import numpy as np
import PIL.Image
import pytest

import clnb
from clnb._devices.device import Device
from clnb._memory.events import Event
from clnb._timing import ceilings
from clnb._timing.ceilings import Ceilings
from clnb._timing.runs import busy_time

SOURCE = """
kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }
kernel void next(global const float *x, global float *y) {
    y[get_global_id(0)] = x[get_global_id(0)] + 1;
}
kernel void spin(global float *x, int turns) {
    for (int t = 0; t < turns; t++) x[0] = x[0] * 0.5f + 1;
}
kernel void racy(global float *x) { x[0] = get_global_id(0); }
"""
IMAGE_SOURCE = """
kernel void brighten(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, at) + 1);
}
"""


@pytest.fixture(scope="module")
def k():
    return {**clnb.build(SOURCE).kernels, **clnb.build(IMAGE_SOURCE).kernels}


def ones(count=64):
    return np.ones(count, np.float32)


def test_numpy_arguments_have_transfers_and_device_arrays_have_none(k):
    x = ones(1 << 16)
    on_device = clnb.array(x)
    with_numpy = clnb.benchmark(lambda: k["twice"](x), repeats=3)
    without = clnb.benchmark(lambda: k["twice"](on_device), repeats=3)
    assert with_numpy.transfer_time > 0 == without.transfer_time
    for timing in with_numpy, without:
        assert 0 < timing.kernel_time < timing.wall_time
        assert 0 < timing.python_time < timing.wall_time
        assert (timing.name, timing.device, timing.repeats) == ("twice", clnb.current_device(), 3)
        assert timing.bandwidth is timing.flop_rate is timing.ceilings is None


def test_sleep_counts_as_python(k):
    x = clnb.array(ones())
    timing = clnb.benchmark(lambda: (time.sleep(0.05), k["twice"](x)), repeats=3)
    assert timing.kernel_time < 0.05 <= timing.python_time < timing.wall_time


def test_kernel_time_is_the_sum_of_the_launches(k, monkeypatch):
    monkeypatch.setattr(Event, "duration", property(lambda e: {"spin": 3, "twice": 4}[e.name]))
    x = clnb.array(ones())
    timing = clnb.benchmark(lambda: (k["spin"](x, 1), k["twice"](x), k["twice"](x)), repeats=5)
    assert (timing.kernel_time, timing.spread, timing.repeats) == (11, 0, 5)
    assert timing.name == "spin and twice"


def test_transfers_between_the_launches_count(k):
    x = clnb.array(ones())
    with clnb.profile() as p:
        timing = clnb.benchmark(lambda: (k["twice"](x), x.get()), repeats=3)
    assert [event.kind for event in p.events] == ["launch", "download"]
    assert timing.transfer_time == pytest.approx(busy_time(p.events[1:]))


def test_a_queue_gives_medians_over_whole_calls(k):
    x, profiles = clnb.array(ones()), []

    def fn():
        with clnb.profile() as p, clnb.queue():
            k["spin"](x, 100_000, global_size=1)
            k["twice"](x)
        profiles.append(p)

    timing = clnb.benchmark(fn, repeats=5)
    sums = [sum(event.duration for event in p.events) for p in profiles[-5:]]
    low, median, high = np.percentile(sums, [25, 50, 75])
    assert timing.kernel_time == pytest.approx(median)
    assert timing.spread == pytest.approx((high - low) / 2)
    assert all(event.queue for event in profiles[-1].events)


def test_compiling_is_left_out():
    x, took = ones(), []
    fresh = f"kernel void k(global float *x) {{ x[get_global_id(0)] = {time.time_ns()}.0f; }}"

    def fn():
        start = time.perf_counter()
        kernel = clnb.build(fresh)["k"]
        took.append(time.perf_counter() - start)
        kernel(x, local_size=16)

    assert clnb.benchmark(fn, repeats=3).wall_time < took[0] / 2


def test_a_function_with_no_kernel():
    def nap():
        time.sleep(0.002)

    timing = clnb.benchmark(nap, bytes=1000, flops=500)
    assert timing.kernel_time is timing.device is timing.ceilings is None
    assert timing.name == "nap" and 5 <= timing.repeats <= 200
    assert timing.wall_time >= 0.002
    assert timing.bandwidth == 2 * timing.flop_rate == 1000 / timing.wall_time


def test_rates_and_ceilings(k):
    x = clnb.array(ones(1 << 16))
    with clnb.profile() as p:
        timing = clnb.benchmark(lambda: k["twice"](x), bytes=8 << 16, flops=1 << 16, name="mine")
    assert timing.name == "mine"
    assert timing.bandwidth == 8 * timing.flop_rate == (8 << 16) / timing.kernel_time
    # Wide enough for any machine, but not for a loop that the compiler threw away.
    units = timing.device._facts.max_compute_units
    assert 1e8 < timing.ceilings.bandwidth < 1e11 * units
    assert 1e8 < timing.ceilings.flop_rate < 1e12 * units
    assert [event.name for event in p.events] == ["twice"]  # not the repeats, nor the ceilings


def test_ceilings_that_a_kernel_beats_are_measured_again_but_not_for_ever(k, monkeypatch):
    measurements = iter([Ceilings(5, 1), Ceilings(4, 3), Ceilings(6, 2)])
    monkeypatch.setattr(ceilings, "_measured", {})
    monkeypatch.setattr(ceilings, "_measure", lambda device: next(measurements))
    x = ones()
    timings = [clnb.benchmark(lambda: k["twice"](x), flops=64, repeats=1) for _ in range(4)]
    assert [t.ceilings for t in timings] == [Ceilings(5, 1), Ceilings(5, 3), *[Ceilings(6, 3)] * 2]
    assert {t.ceilings for t in clnb.compare(timings).timings} == {Ceilings(6, 3)}


@pytest.mark.parametrize("make", [np.array, clnb.array])
def test_an_in_place_kernel_starts_afresh_and_ends_as_after_one_run(k, make):
    x, seen = make(ones()), set()

    def fn():
        seen.add(float(np.asarray(x)[5]))
        k["twice"](x[:40])  # views that overlap, and that are new each time
        k["twice"](x[20::2])

    clnb.benchmark(fn, repeats=3)
    expected = ones()
    expected[:40] *= 2
    expected[20::2] *= 2
    assert seen == {1}
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_turned_and_reversed_views(k, dtype):
    x = np.asfortranarray(np.arange(48, dtype=dtype).reshape(6, 8))
    expected = x.copy()
    expected[::-2, 1:] *= 2
    clnb.benchmark(lambda: k["twice"](x[::-2, 1:].T, global_size=21), repeats=2)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("make", [np.array, clnb.array])
def test_an_input_that_the_function_assigns_to(k, make):
    x, y = make(ones()), make(ones())

    def step():
        k["next"](x, y)
        x[...] = y

    clnb.benchmark(step, repeats=3)
    assert (np.asarray(x) == 2).all()


def test_images(k):
    first, second = (clnb.image(np.zeros((3, 5, 4), np.float32)) for _ in "ab")
    clnb.benchmark(lambda: (k["brighten"](first, second), k["brighten"](second, first)), repeats=3)
    assert (first.get() == 2).all() and (second.get() == 1).all()


@pytest.mark.parametrize("make", [PIL.Image.fromarray, np.array, clnb.array, clnb.image])
def test_an_image_that_is_changed_in_place_and_a_null_pointer(make):
    source = """kernel void k(read_write image2d_t image, global int *unused) {
        write_imagef(image, (int2)(0), read_imagef(image, (int2)(0)) + 0.2f);
    }"""
    brighten = clnb.build(source, options="-cl-std=CL3.0")["k"]
    picture = make(np.zeros((1, 1, 4), np.uint8))
    clnb.benchmark(lambda: brighten(picture, None), repeats=3)
    assert (np.asarray(picture) == 51).all()


def test_a_numpy_array_for_an_image_is_uploaded_in_each_repeat(k):
    source, target = np.ones((3, 5, 4), np.float32), clnb.image(np.zeros((3, 5, 4), np.float32))
    assert clnb.benchmark(lambda: k["brighten"](source, target), repeats=3).transfer_time > 0


def test_a_device_with_no_room_for_a_copy(k, monkeypatch):
    def refuse(array):
        raise clnb.DeviceError("Out of memory.")

    x = clnb.array(ones())
    monkeypatch.setattr(type(x), "copy", refuse)
    clnb.benchmark(lambda: k["twice"](x), repeats=3)
    assert (x.get() == 2).all()


def test_shrinking_views_do_not_cost_a_copy_each(k):
    x = ones(1 << 16)
    k["twice"](x, global_size=1)
    tracemalloc.start()

    def fn(count=60):
        for start in range(1, count + 1):
            k["twice"](x[start:], global_size=1)

    clnb.tune(fn, {"count": [60]})
    clnb.benchmark(fn, repeats=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * x.nbytes
    assert (x[:61] == 2).all() and (x[61:] == 1).all()


def test_the_automatic_check_stays_out(capsys):
    racy, x = clnb.build(SOURCE + "// not yet checked")["racy"], ones()
    clnb.benchmark(lambda: racy(x), repeats=2)
    clnb.tune(lambda group: racy(x, local_size=group), {"group": [64]})
    with clnb.profile():
        racy(x)
    assert "Race" not in capsys.readouterr().err
    racy(x)
    assert "Race" in capsys.readouterr().err


def test_the_simulator_says_that_its_times_mean_nothing():
    twice, x = clnb.build(SOURCE, device=clnb.devices(type="simulator")[0])["twice"], ones()
    timing = clnb.benchmark(lambda: twice(x), bytes=512)
    assert "mean nothing" in repr(timing) and "GB/s" not in repr(timing)
    assert timing.repeats == 1 and timing.ceilings is None and (x == 2).all()
    with pytest.raises(clnb.ArgumentError, match="twice ran on the simulator"):
        clnb.compare(timing)
    assert "mean nothing" in repr(clnb.tune(lambda n: twice(x, local_size=n), {"n": [1, 2]}))
    with clnb.profile() as p:
        twice(x)
    assert "mean nothing" in repr(p)


def test_an_error_is_the_one_that_a_plain_call_gives(k):
    x = ones()
    with pytest.raises(clnb.LaunchError, match="48"):
        clnb.benchmark(lambda: k["twice"](x, local_size=48))
    assert (x == 1).all()


@pytest.mark.parametrize(
    ("fn", "keywords", "complaint"),
    [
        (None, {}, r"not NoneType. Write benchmark\(lambda"),
        (int, {"bytes": -1}, "bytes must be a number above 0, not -1"),
        (int, {"flops": "2*n"}, "flops must be a number"),
        (int, {"flops": float("nan")}, "flops must be a number"),
        (int, {"repeats": 0}, "repeats must be"),
    ],
)
def test_bad_arguments(fn, keywords, complaint):
    with pytest.raises(clnb.ArgumentError, match=complaint):
        clnb.benchmark(fn, **keywords)


def test_transfers_that_overlap_count_once():
    first = Event("upload", "a", Device, 1, 4, staging=(0, 1))
    second = Event("upload", "b", Device, 4, 5, staging=(1, 2))
    assert busy_time([first, second, Event("download", "b", Device, 7, 9)]) == 7


def test_a_script_needs_no_notebook_library():
    script = """
import sys, clnb, numpy as np
k, x = clnb.build("kernel void k(global float *x) { x[0] = 1; }")["k"], np.zeros(1, "f")
timing = clnb.benchmark(lambda: k(x), repeats=1)
print(timing, clnb.compare(timing), clnb.tune(lambda n: k(x), {"n": [1]}))
assert not {"IPython", "ipywidgets", "matplotlib"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Best: n=1" in done.stdout
