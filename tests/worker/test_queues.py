"""Queued work gives the results of waited work, and its failures name the line that queued it."""

import _thread
import inspect
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_stop import stopped_at

import clnb
from clnb._devices.device import session_for
from clnb._worker.queue_progress import MOST_COMMANDS

SOURCE = """
kernel void mix_in(global const uint *a, global uint *b, uint k) {
    b[get_global_id(0)] = b[get_global_id(0)] * 3 + a[get_global_id(0)] + k;
}
kernel void count(global uint *x) { x[get_global_id(0)] += 1; }
kernel void poke(global uint *x, long at) { x[at] = 7; }
kernel void spin(volatile global uint *x, ulong rounds) {
    for (ulong i = 0; i < rounds; i++) x[0] += 1;
}
"""
FOR_EVER = 1 << 62
N = 512


@pytest.fixture(scope="module")
def k():
    return clnb.build(SOURCE)


def zeros(count=8):
    return clnb.zeros(count, np.uint32)


def this_line():
    return inspect.currentframe().f_back.f_lineno


# The length, the target's start, the source's start and the step. 128 elements are aligned.
starts = st.sampled_from([0, 1, 128, 256])
parts = st.just((N, 0, 0, 1)) | st.tuples(
    st.sampled_from([5, 128]), starts, starts, st.integers(1, 2)
)
actions = st.tuples(
    st.sampled_from(["launch", "launch", "loop", "copy", "upload", "fill", "read", "new", "mark"]),
    st.sampled_from([0, 0, 1, 1, None]),
    st.permutations(range(3)),
    parts,
    st.integers(0, 1000),
)


def against_numpy(k, program):
    model = [np.arange(N, dtype=np.uint32) * (n + 1) for n in range(3)]
    arrays, queues = [clnb.array(data) for data in model], [clnb.queue(), clnb.queue()]

    def act(action, i, j, to, of, number):
        target, source = (arrays[i], arrays[j]) if to.stop == N else (arrays[i][to], arrays[j][of])
        if action in ("launch", "loop"):
            for step in range(1 if action == "launch" else 4):
                k["mix_in"](source, target, number + step)
                model[i][to] = model[i][to] * np.uint32(3) + model[j][of] + np.uint32(number + step)
        elif action == "copy":
            arrays[i][to], model[i][to] = source, model[j][of]
        elif action == "upload":
            data = np.arange(len(target), dtype=np.uint32) + np.uint32(number)
            arrays[i][to] = model[i][to] = data
            data[:] = 0  # the upload has its own copy
        elif action == "fill":
            arrays[i][to] = model[i][to] = number
        elif action == "read":
            assert np.array_equal(source.get(), model[j][of])
        elif action == "new":
            arrays[i], model[i] = arrays[j].copy(), model[j].copy()
        else:
            marker = queues[number % 2].mark()
            marker.wait()
            assert marker.done

    for action, queue, (i, j, _), (length, first, other, step), number in program:
        to, of = (slice(start, start + length * step, step) for start in (first, other))
        to = slice(to.start, min(to.stop, N - (length < N)), step)
        if queue is None:
            act(action, i, j, to, of, number)
        else:
            with queues[queue]:
                act(action, i, j, to, of, number)
    assert all(np.array_equal(array.get(), data) for array, data in zip(arrays, model, strict=True))


@settings(max_examples=25)
@given(st.lists(actions, min_size=10, max_size=40))
def test_two_queues_against_numpy(any_memory, k, program):
    against_numpy(k, program)


@settings(max_examples=8)
@given(st.lists(actions, min_size=10, max_size=25))
def test_two_queues_against_numpy_on_the_simulator(k, program):
    before = clnb.current_device()
    clnb.use("simulator")
    try:
        against_numpy(k, program)
    finally:
        clnb.use(before)


def test_a_slow_kernel_holds_back_only_what_needs_its_array(any_memory, k):
    x, y, z, first, second = zeros(), zeros(), zeros(), clnb.queue(), clnb.queue()
    rounds = 1 << (20 if any_memory == "gpu" else 28)
    with first:
        early = first.mark()
        k["spin"](x, rounds, global_size=1)
        late = first.mark()
    early.wait()
    assert early.done and not late.done
    with second:
        z[...] = 5
        y[...] = x
    assert y[0] == rounds and late.done and z[0] == 5


def test_queued_work_ends_with_nobody_waiting(hardware, k):
    x = zeros()
    with clnb.queue():
        for _ in range(10):
            k["count"](x)
        backlog, deadline = session_for(hardware).backlog, time.monotonic() + 20
        while backlog.entries and not backlog.has_finished(
            backlog.entries[-1].slot, backlog.serial
        ):
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_numpy_arguments_and_printf_wait(device, k, capsys):
    say = clnb.build('kernel void say(global uint *x) { printf("%u\\n", x[0]); }')["say"]
    x, out = zeros(), np.zeros(8, np.uint32)
    with clnb.queue():
        k["count"](x)
        say(x, global_size=1)
        assert capsys.readouterr().out == "1\n"
        k["count"](x)
        k["mix_in"](x, out, 10)
        assert (out == 12).all()


def test_an_argument_error_is_raised_at_once_in_a_warm_loop(k):
    x, y = zeros(), zeros()
    with clnb.queue():
        for bad in -1, 0.5, "1", 1 << 32:
            k["mix_in"](x, y, 0, global_size=1)
            with pytest.raises(clnb.ArgumentError):
                k["mix_in"](x, y, bad, global_size=1)
        with pytest.raises(clnb.LaunchError):
            k["mix_in"](x, y, 0, global_size=True)


def test_an_array_follows_queued_work_across_devices_and_threads(cpu, k):
    x, elsewhere = zeros(), clnb.build(SOURCE, device="simulator")["count"]

    def work():
        with clnb.queue():
            for number in range(60):
                (k["count"] if number % 20 else elsewhere)(x)

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (x.get() == 180).all()


def test_images_keep_their_order_across_queues(hardware):
    paint = clnb.build("""kernel void paint(write_only image2d_t to, float shade) {
        write_imagef(to, (int2)(get_global_id(0), get_global_id(1)), shade); }""")["paint"]
    first, second = (clnb.image(np.zeros((64, 64, 4), np.float32)) for _ in range(2))
    one, other = clnb.queue(), clnb.queue()
    for shade in range(10):
        with one:
            paint(first, shade)
        with other:
            second[...] = first
    assert (second.get() == 9).all()


@pytest.mark.parametrize("sliced", [False, True])
def test_an_overrun_in_a_loop_names_its_line_at_the_next_wait(any_memory, k, sliced):
    whole, other = zeros(1024), zeros()
    x = whole[:128] if sliced else whole
    with clnb.queue() as q:
        for step in range(300):
            k["count"](other)
            line = k["poke"](x, len(x) * (step == 200), global_size=1) or this_line()
    with pytest.raises(clnb.KernelError, match=rf"(?s)^poke wrote x\[{len(x)}\].*line {line} of"):
        q.finish()
    q.finish()
    assert (other.get() == 300).all() and whole.get().sum() == 7


@pytest.mark.parametrize("wait", ["finish", "marker", "read", "call"])
def test_a_crash_names_its_line_and_the_arrays_that_it_lost(any_memory, k, wait):
    x, y = zeros(), zeros()
    with clnb.queue() as q:
        k["count"](y)
        line = k["poke"](x, 1 << 42, global_size=1) or this_line()
        time.sleep(0.3 * (wait == "read"))
        k["count"](y)
        y[...] = 1
    waits = {
        "finish": q.finish,
        "marker": q.mark().wait,
        "read": y.get,
        "call": lambda: k["count"](np.zeros(8, np.uint32)),
    }
    with pytest.raises(clnb.KernelError, match=rf"(?s)^poke crashed.*queued on line {line} of"):
        waits[wait]()
    with pytest.raises(clnb.DeviceError, match="poke crashed"):
        y.get()
    with q:
        y[...] = 1
        k["count"](y)
    assert (y.get() == 2).all()


def test_a_crash_late_in_a_loop_lists_the_lines_that_it_could_be(cpu, k):
    x = zeros()
    with pytest.raises(clnb.KernelError) as raised, clnb.queue() as q:
        for step in range(1000):
            k["count"](x)
            line = k["poke"](x, (step == 900) << 42, global_size=1) or this_line()
        q.finish()
    assert f"poke was queued on line {line} of" in str(raised.value)
    assert str(raised.value).count("was queued") <= 2


def test_the_automatic_check_explains_a_queued_crash(cpu, k, monkeypatch):
    monkeypatch.setattr(clnb.config, "auto_check", True)
    x = zeros()
    with pytest.raises(clnb.KernelError, match=r"x\[at\] = 7"), clnb.queue() as q:
        for at in 0, 0, 1 << 22:
            k["poke"](x, at, global_size=1)
        q.finish()


@pytest.mark.parametrize("kind", ["cpu", "simulator"])
def test_a_timeout_counts_each_launch_by_itself(cpu, k, kind):
    clnb.use(kind)
    x = zeros()
    with clnb.queue() as q:
        for rounds in 1, 1, FOR_EVER, FOR_EVER:
            line = k["spin"](x, rounds, global_size=1, timeout=1.5) or this_line()
    with pytest.raises(clnb.KernelError, match=f"spin was queued on line {line} ") as raised:
        q.finish()
    assert raised.value.timed_out


@pytest.mark.parametrize("waits", [True, False])
def test_stop_ends_an_endless_queued_kernel(cpu, k, waits):
    x = zeros()
    k["spin"](x, 1, global_size=1)
    with pytest.raises(KeyboardInterrupt), clnb.queue() as q:
        k["spin"](x, FOR_EVER, global_size=1)
        threading.Timer(0.1, _thread.interrupt_main).start()
        while True:
            q.finish() if waits else time.sleep(0.01)
    with pytest.raises(clnb.DeviceError, match="spin was stopped"):
        x.get()
    assert not zeros().get().any()


def test_stop_at_any_moment_queues_all_of_a_launch_or_none(hardware, k):
    x, count, q = zeros(), k["count"], clnb.queue()

    def action():
        count(x)
        count(x)
        q.finish()

    with q:
        action()
        for moment in range(10_000):
            before = x[0]
            if not stopped_at(moment, action):
                break
            found = x.get()
            assert (found == found[0]).all() and found[0] - before <= 2, moment
    assert 20 < moment < 9_999 and x[0] == before + 2


def test_a_long_loop_holds_bounded_memory(hardware, k):
    x, session, data = zeros(), session_for(hardware), np.ones(1 << 20, np.uint32)
    with clnb.queue() as q:
        k["spin"](x, 1 << (18 if hardware.type == "gpu" else 28), global_size=1)
        for _ in range(3 * MOST_COMMANDS):
            k["count"](x)
            assert len(session.backlog.entries) < MOST_COMMANDS + 100
        for _ in range(100):
            k["count"](clnb.array(data))
            assert sum(entry.nbytes for entry in session.backlog.entries) < 300 << 20
    assert x[1] == 3 * MOST_COMMANDS
    q.finish()
    assert not session.has_queued_work


def test_the_tools_work_inside_a_queue(k):
    x = zeros(64)
    with clnb.queue():
        k["count"](x)
        with clnb.check() as report:
            k["count"](x)
        with clnb.trace() as traced:
            k["count"](x)
        timing = clnb.benchmark(lambda: [k["count"](x) for _ in range(3)], repeats=3)
    assert report.ok and len(traced.launches) == 1 and timing.kernel_time > 0
    assert (x.get() == 6).all()


def test_a_live_view_draws_what_was_queued(k):
    x = zeros(64)
    with clnb.queue():
        clnb.live(lambda: k["count"](x) or x.reshape(8, 8).get() / 255)
    assert (x.get() == 1).all()


def test_a_remembered_call_takes_new_scalars_sizes_and_homes(device, k):
    ones, x, expected = clnb.array(np.ones(8, np.uint32)), zeros(), np.zeros(8, np.uint32)
    elsewhere = clnb.build(SOURCE, device="simulator")["count"]
    for step, size in enumerate([(8,), (8,), [8], (4,), (8,), (8,), (4,), (8,)]):
        k["mix_in"](ones, x, np.int64(step // 2) if step % 2 else step // 2, global_size=size)
        expected[: size[0]] = expected[: size[0]] * 3 + 1 + step // 2
        if step == 4:
            elsewhere(x)
            expected += 1
    assert np.array_equal(x.get(), expected)
