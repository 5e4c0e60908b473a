"""Sweeps with configurations that fail in every way, here and on executors."""

import itertools
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as strategies

import clnb
from clnb._timing.stale_outputs import _spoilt

# The fewer turns, the faster, so a configuration that skips work would win if it could.
SOURCE = """
enum { RIGHT, SLOW, CRASH, WRONG, NOTHING, HALF, ENDLESS };
#ifdef BROKEN
#error "no such tile"
#endif
kernel void square(INPUT float *x, global float *y, int mode) {
    int i = get_global_id(0);
    if (mode == CRASH) y[i + (1L << 44)] = 0;
    if (mode == NOTHING || (mode == HALF && i % 2)) return;
    // Each turn needs the last, so none is optimised away. SLOW outlasts a shared GPU's pauses.
    int turns = mode == SLOW && i == 0 ? 4000000 : 100;
    volatile float square = 0;
    for (int turn = 0; turn < turns; turn += mode != ENDLESS)
        square = fmax(square, x[i] * x[i]) * (x[i] > 0);
    y[i] = square + (mode == WRONG);
}
kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }
"""
IMAGE_SOURCE = """
kernel void paint(read_only image2d_t from, write_only image2d_t to, int writes) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (writes) write_imagef(to, at, read_imagef(from, at) + 1);
}
"""
RIGHT, SLOW, CRASH, WRONG, NOTHING, HALF, ENDLESS = range(7)
VALUES = np.arange(2, 66, dtype=np.float32)


@pytest.fixture(scope="module")
def k():
    program = clnb.build(SOURCE, defines={"INPUT": "global const"})
    return {**program.kernels, **clnb.build(IMAGE_SOURCE).kernels}


def statuses(result):
    return [trial.status for trial in result.trials]


def sweep_with_a_crash_and_a_wrong_answer(square, executor=None):
    x, y = clnb.array(VALUES), np.zeros_like(VALUES)
    result = clnb.tune(
        lambda mode: square(x, y, mode),
        {"mode": [SLOW, NOTHING, CRASH, WRONG, RIGHT]},
        verify=lambda: np.array_equal(y, VALUES**2),
        executor=executor,
    )
    assert statuses(result) == ["ok", "wrong", "crashed", "wrong", "ok"]
    assert result.best == {"mode": RIGHT} and not result.stopped
    assert "square" in result.trials[2].reason
    assert [trial.kernel_time is None for trial in result.trials] == [0, 1, 1, 1, 0]
    assert {trial.device.name for trial in result.trials} == {clnb.current_device().name}
    assert np.array_equal(x.get(), VALUES) and not y.any()
    return result


def test_alone(k):
    table = pd.DataFrame(sweep_with_a_crash_and_a_wrong_answer(k["square"]).to_dicts())
    assert table.loc[table["kernel_time"].idxmin(), "mode"] == RIGHT


def test_on_a_dask_cluster_of_two_processes(k):
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        sweep_with_a_crash_and_a_wrong_answer(k["square"], client.get_executor())


def test_on_a_process_pool_that_then_breaks(k):
    twice, x = k["twice"], VALUES.copy()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = clnb.tune(
            lambda fatal: os._exit(1) if fatal else twice(x),
            {"fatal": [False, True]},
            verify=lambda: np.array_equal(x, 2 * VALUES),
            executor=pool,
        )
    assert statuses(result) == ["ok", "error"]
    assert "BrokenProcessPool" in result.trials[1].reason


GLOBAL = VALUES.copy()


def double_the_global(twice):
    twice(GLOBAL)


def test_a_modules_function_and_a_lambda_still_share_their_arrays(k):
    with ThreadPoolExecutor(2) as pool:
        result = clnb.tune(
            double_the_global,
            {"twice": [k["twice"]] * 2},
            verify=lambda: np.array_equal(GLOBAL, 2 * VALUES),
            executor=pool,
        )
    assert statuses(result) == ["ok", "ok"] and result.best["twice"] is k["twice"]
    assert np.array_equal(GLOBAL, VALUES)


def test_what_cannot_travel_is_refused():
    lock = threading.Lock()
    with ThreadPoolExecutor(1) as pool, pytest.raises(clnb.ArgumentError, match="cannot be sent"):
        clnb.tune(lambda n: lock, {"n": [1]}, executor=pool)


def test_each_failure_has_its_reason(k):
    y = np.zeros_like(VALUES)
    ways = [
        lambda: k["square"].define(BROKEN=1),
        lambda: k["square"](VALUES, y, RIGHT, local_size=48),
        lambda: 1 / 0,
        lambda: None,
        lambda: k["square"](VALUES, y, WRONG),
    ]
    result = clnb.tune(
        lambda way: ways[way](),
        {"way": range(5)},
        verify=lambda: np.testing.assert_array_equal(y, VALUES**2) if y.any() else None,
    )
    assert statuses(result) == ["build failed", "refused", "error", "error", "wrong"]
    reasons = ["line 4: ", "48", "ZeroDivisionError", "launched no kernel", "Mismatched elements"]
    assert all(reason in trial.reason for reason, trial in zip(reasons, result.trials, strict=True))
    with pytest.raises(clnb.Error, match=r"No configuration worked.*no such tile"):
        _ = result.best


def test_an_endless_kernel_and_an_endless_loop_of_kernels_time_out(k, cpu):
    x, y = clnb.array(VALUES), clnb.zeros(64, np.float32)
    k["square"](x, y, RIGHT)

    def fn(mode):
        k["square"](x, y, mode)
        while mode == NOTHING:
            k["square"](x, y, mode)

    result = clnb.tune(fn, {"mode": [ENDLESS, NOTHING, RIGHT]}, timeout=1.5)
    assert statuses(result) == ["timed out", "timed out", "ok"]
    assert "timeout=1.5" in result.trials[0].reason


def test_a_first_crash_loses_no_array_or_image(k):
    x, y, bystander = clnb.array(VALUES), clnb.zeros(64, np.float32), clnb.array(VALUES)[10:]
    source, target = (clnb.image(np.full((3, 5, 4), n, np.float32)) for n in (1, 0))

    def fn(mode):
        k["square"](x, y, mode)
        k["paint"](source, target, 1)

    result = clnb.tune(fn, {"mode": [CRASH, RIGHT]}, verify=lambda: target.get() == 2)
    assert statuses(result) == ["crashed", "ok"]
    assert np.array_equal(bystander.get(), VALUES[10:])
    assert not y.get().any() and not target.get().any()


@pytest.mark.parametrize("make", [np.array, clnb.array])
@pytest.mark.parametrize("qualifier", ["global const", "global"])
def test_an_answer_that_was_there_already_passes_nothing(k, make, qualifier):
    square = k["square"].define(INPUT=qualifier)
    x, y = make(VALUES), make(VALUES**2)
    result = clnb.tune(
        lambda mode: square(x, y, mode),
        {"mode": [NOTHING, HALF, RIGHT]},
        verify=lambda: np.allclose(y, np.asarray(x) ** 2),
    )
    assert statuses(result) == ["wrong", "wrong", "ok"]
    assert "the answer that y held" in result.trials[1].reason
    assert np.array_equal(x, VALUES) and np.array_equal(y, VALUES**2)


def test_an_image_that_held_the_answer_already(k):
    source, target = (clnb.image(np.full((3, 5, 4), n, np.float32)) for n in (1, 2))
    result = clnb.tune(
        lambda mode: k["paint"](source, target, int(mode != NOTHING)),
        {"mode": [NOTHING, RIGHT]},
        verify=lambda: target.get() == 2,
    )
    assert statuses(result) == ["wrong", "ok"]


def test_one_of_two_outputs_left_alone(k):
    y, z = VALUES**2, VALUES**2
    result = clnb.tune(
        lambda mode: (k["square"](VALUES, y, RIGHT), k["square"](VALUES, z, mode)),
        {"mode": [NOTHING, RIGHT]},
        verify=lambda: (y == VALUES**2) & (z == VALUES**2),
    )
    assert statuses(result) == ["wrong", "ok"]


def test_a_launch_left_out(k):
    y, z = VALUES**2, VALUES**2
    result = clnb.tune(
        lambda count: [k["square"](VALUES, out, RIGHT) for out in (y, z)[:count]],
        {"count": [2, 1]},
        verify=lambda: (y == VALUES**2) & (z == VALUES**2),
    )
    assert statuses(result) == ["ok", "wrong"]


@pytest.mark.parametrize("make", [np.array, clnb.array])
def test_an_in_place_kernel(k, make):
    x = make(VALUES)
    result = clnb.tune(
        lambda group: k["twice"](x, local_size=group),
        {"group": np.array([16, 64])},
        verify=lambda: np.array_equal(x, 2 * VALUES),
    )
    assert statuses(result) == ["ok", "ok"] and np.array_equal(x, VALUES)


def test_stop_keeps_the_trials_so_far_and_the_arrays(k, cpu):
    x, y = clnb.array(VALUES), clnb.zeros(64, np.float32)
    stop = threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))

    def fn(mode):
        if mode == ENDLESS:
            stop.start()
        k["square"](x, y, mode)

    result = clnb.tune(fn, {"mode": [RIGHT, ENDLESS, SLOW]})
    stop.cancel()
    assert result.stopped and statuses(result) == ["ok"] and result.best == {"mode": RIGHT}
    assert "Stopped after 1 of 3" in repr(result)
    assert np.array_equal(x.get(), VALUES) and not y.get().any()


def test_stop_cancels_what_waits_on_an_executor(k, tmp_path):
    twice, x = k["twice"], VALUES.copy()

    def fn(n):
        if n == 1 and not (tmp_path / "1").exists():
            time.sleep(0.5)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.5)
        (tmp_path / str(n)).touch()
        twice(x)

    with ThreadPoolExecutor(1) as pool:
        result = clnb.tune(fn, {"n": range(5)}, executor=pool)
    assert result.stopped and result.best == {"n": 0}
    assert {path.name for path in tmp_path.iterdir()} == {"0", "1"}


@pytest.mark.parametrize(
    ("fn", "space", "keywords", "complaint"),
    [
        (None, {"n": [1]}, {}, "fn must be a function, not NoneType"),
        (lambda n: 0, [1, 2], {}, "space must be a dict"),
        (lambda n: 0, {"n": 16}, {}, r"write \[16\]"),
        (lambda n: 0, {"n": "16"}, {}, r"write \['16'\]"),
        (lambda n: 0, {"n": []}, {}, "is empty"),
        (lambda n: 0, {"n": itertools.count()}, {}, "more than 10,000"),
        (lambda n: 0, {"N": [1]}, {}, r"calls fn\(N=...\), but fn takes \(n\)"),
        (lambda n: 0, {"n": [1]}, {"verify": True}, "verify must be a function, not bool"),
        (lambda n: 0, {"n": [1]}, {"verify": lambda y: 0}, r"but verify takes \(y\)"),
        (lambda n: 0, {"n": [1]}, {"timeout": 0}, "timeout must be"),
        (lambda n: 0, {"n": [1]}, {"executor": 2}, "not int"),
    ],
)
def test_bad_arguments(fn, space, keywords, complaint):
    with pytest.raises(clnb.ArgumentError, match=complaint):
        clnb.tune(fn, space, **keywords)


NUMBERS = (
    strategies.integer_dtypes()
    | strategies.unsigned_integer_dtypes()
    | strategies.floating_dtypes()
)


@settings(derandomize=True, deadline=None, database=None)
@given(strategies.arrays(NUMBERS, strategies.array_shapes(max_dims=2)))
def test_spoiling_changes_every_element_and_keeps_indices_in_range(values):
    spoilt = _spoilt(values)
    assert spoilt.dtype == values.dtype and (spoilt != values).all()
    if values.dtype.kind != "f" and values.min() < values.max():
        assert values.min() <= spoilt.min() and spoilt.max() <= values.max()


def test_a_bare_kernel_gets_the_lambda_to_write():
    twice = clnb.build(SOURCE, defines={"INPUT": "global"})["twice"]
    with pytest.raises(clnb.ArgumentError) as caught:
        clnb.tune(twice, {"local_size": [8, 16], "TILE": [1, 2]})
    wanted = "lambda local_size, TILE: twice.define(TILE=TILE)(x, local_size=local_size)"
    assert wanted in str(caught.value)
