"""On a CPU, a timeout or Stop keeps the arrays that the ended kernel could not have written."""

import signal
import threading
import time

import numpy as np
import pytest

import clnb
from clnb._devices.device import session_for
from clnb._worker import rescue

SOURCE = """
kernel void spin(global const int *by, volatile global int *x) {
    for (ulong i = 0; i < 1UL << 62; i++) x[0] += by[0];
}
kernel void add_one(global int *x) { x[get_global_id(0)] += 1; }
"""
MANY = {"global_size": 1 << 26}  # since llvmpipe lets each work-item go after a while


@pytest.fixture(params=["cpu", "simulator"])
def k(request):
    before, device = clnb.current_device(), clnb.use(request.param)
    program = clnb.build(SOURCE)
    program["add_one"](np.zeros(4, np.int32))
    if not session_for(device).in_host_memory:
        pytest.skip("this driver keeps its own copy of each array")
    yield program
    clnb.use(before)


def numbers(count=4):
    return clnb.array(np.arange(1, count + 1, dtype=np.int32))


def is_kept(array, plus=0):
    return (array.get() == np.arange(1, len(array) + 1) + plus).all()


def is_lost(array, why):
    with pytest.raises(clnb.DeviceError, match=f"lost when spin {why}"):
        array.get()
    return True


def stop_soon():
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()


def test_stop(k):
    by, x, large = numbers(), numbers(), numbers(1 << 22)
    k["add_one"](large)
    stop_soon()
    with pytest.raises(KeyboardInterrupt) as raised:
        k["spin"](by, x[2:], **MANY)
    assert "device arrays are lost" in raised.value._render_traceback_()[-1]
    k["add_one"](large)
    assert is_kept(by) and is_kept(large, plus=2) and is_lost(x, "was stopped")


@pytest.mark.parametrize("k", ["cpu"], indirect=True)
def test_a_timeout_and_the_limit_on_what_is_saved(k, monkeypatch):
    monkeypatch.setattr(rescue, "MOST_BYTES", 1 << 24)
    by, x, too_large = numbers(), numbers(), numbers(1 << 22)
    with pytest.raises(clnb.KernelError, match="stopped after"):
        k["spin"](by, x, timeout=0.5, **MANY)
    assert is_kept(by) and is_lost(x, "ran out") and is_lost(too_large, "ran out")


@pytest.mark.parametrize("k", ["cpu"], indirect=True)
@pytest.mark.parametrize("ending", ["timeout", "timeout with nobody waiting", "stop"])
def test_in_a_queue_what_never_ran_is_lost_too(k, ending):
    by, x, before, after, assigned = (numbers() for _ in range(5))
    with session_for(clnb.current_device()) as worker:
        pass
    with clnb.queue() as q:
        k["add_one"](before)
        k["spin"](by, x, timeout=None if ending == "stop" else 1.5, **MANY)
        k["add_one"](after)
    deadline = time.monotonic() + 60
    while "nobody" in ending and worker.alive:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with q:
        assigned[...] = 7  # perhaps after the worker has ended
    if ending == "stop":
        stop_soon()
    with pytest.raises(KeyboardInterrupt if ending == "stop" else clnb.KernelError):
        q.finish()
    why = "was stopped" if ending == "stop" else "ran out"
    assert is_kept(by) and is_kept(before, plus=1)
    assert all(is_lost(array, why) for array in (x, after, assigned))
