"""A queued launch's error stays with its queue and its outputs until it has been seen."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clnb

SOURCE = """
kernel void spill(global float *x, int by) { x[get_global_id(0) + by] = 1; }
kernel void twice(global const float *x, global float *y) {
    y[get_global_id(0)] = 2 * x[get_global_id(0)];
}
"""


@pytest.fixture(params=["cpu", "simulator"])
def k(request):
    before = clnb.current_device()
    clnb.use(request.param)
    yield clnb.build(SOURCE)
    clnb.use(before)


def failing(k):
    """A queue with a launch that overruns, its output, and an array that is made from that."""
    x, y = clnb.zeros(128), clnb.zeros(128)
    with clnb.queue() as q:
        k["spill"](x, 1)
        k["twice"](x, y)
    return q, x, y


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def caught(function):
    with contextlib.suppress(clnb.KernelError):
        function()


HIDERS = {
    "array_equal": lambda x, other: [np.array_equal(x, x) for _ in range(2)],
    "another array": lambda x, other: caught(other.get),
    "another thread": lambda x, other: on_another_thread(lambda: np.array_equal(x, x)),
}


@pytest.mark.parametrize("hider", HIDERS)
@pytest.mark.parametrize("use", ["finish", "output", "what came of it", "launch"])
def test_a_hidden_error_is_raised_again_and_then_no_more(k, hider, use):
    other = clnb.zeros(4)
    q, x, y = failing(k)
    HIDERS[hider](x, other)
    uses = {
        "finish": q.finish,
        "output": x.get,
        "what came of it": y.get,
        "launch": lambda: k["twice"](x, np.zeros(128, np.float32)),
    }
    with pytest.raises(clnb.KernelError) as raised:
        uses[use]()
    for again in uses.values():
        again()
    assert "x[128]" in str(raised.value) and str(raised.value).count("was queued on") == 1


def test_an_error_whose_message_was_read_has_been_seen(k):
    q, x, _ = failing(k)
    with pytest.raises(clnb.KernelError, match="spill"):
        np.allclose(x, 1)
    q.finish()


def test_another_threads_work_goes_on(k):
    a, b = clnb.array(np.ones(8, np.float32)), clnb.zeros(8)
    q, _, _ = failing(k)

    def work():
        with clnb.queue() as own:
            k["twice"](a, b)
        own.finish()
        k["twice"](b, a)
        return a.get()

    assert (on_another_thread(work) == 4).all()
    with pytest.raises(clnb.KernelError, match="spill"):
        q.finish()


def test_each_queue_keeps_its_own_error(k):
    arrays, queues = [clnb.zeros(n) for n in (64, 128)], [clnb.queue(), clnb.queue()]
    for x, q in zip(arrays, queues, strict=True):
        with q:
            k["spill"](x, 1)
    for x, q in zip(arrays[::-1], queues[::-1], strict=True):
        with pytest.raises(clnb.KernelError, match=rf"x\[{len(x)}\]"):
            q.finish()
