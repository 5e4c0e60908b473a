"""Stop, at any moment, leaves whole arrays, a right next call and one plain sentence."""

import gc
import itertools
import signal
import sys
import threading
import time
from unittest import mock

import numpy as np
import pytest
from kernels import add, kernel
from systems import WINE, unix_only

import clnb
from clnb._devices.device import session_for

# Mn expands 2**n times, to nothing.
SLOW_TO_BUILD = "#define M0\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
SPIN = "kernel void spin(volatile global int *x) { while (x[0] == 0) {} }"
STRIDE = 7 if WINE else 1  # there, each message passes through Wine's server


def is_deaf(frame, event, argument):
    """Python handles no signal while it closes a generator, or just before a C `__exit__`."""
    if event == "c_call":
        return argument.__name__ == "__exit__"
    return frame.f_code.co_name == "<genexpr>" and event in ("call", "return")


def stopped_at(moment, action):
    """Send SIGINT at that function call or return. Returns False if the action has fewer."""
    countdown, sent = itertools.count(moment, -1), []

    def profile(frame, event, argument):
        if is_deaf(frame, event, argument):
            return
        if next(countdown) == 0:
            sent.append(f"{event} in {frame.f_code.co_name}")
            signal.raise_signal(signal.SIGINT)

    gc.disable()  # Python drops an exception in some other library's finalizer
    try:
        sys.setprofile(profile)
        action()
        sys.setprofile(None)
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
        gc.enable()
    assert not sent, f"the Stop was lost at {sent}"
    return False


# Spinning makes a different number of calls each time, and a short run would end the sweep early.
@mock.patch("clnb._worker.channel._SPIN_SECONDS", 0)
def stop_everywhere(action, outputs):
    """`action(n)` sets all the outputs to n. Counts the moments that leave them old and new."""
    session, handler = session_for(clnb.current_device()), signal.getsignal(signal.SIGINT)
    action(0)
    with session as worker:
        pass
    seen = {"old": 0, "new": 0}
    for turn, moment in enumerate(itertools.count(0, STRIDE)):
        old, new = 2 * turn, 2 * turn + 1
        if not stopped_at(moment, lambda n=new: action(n)):
            return seen
        found = {value for output in outputs() for value in np.ravel(output).tolist()}
        assert found in ({old}, {new}), moment
        seen["new" if found == {new} else "old"] += STRIDE
        assert signal.getsignal(signal.SIGINT) is handler
        assert worker.alive
        # On another thread, which a lock that was left held would block.
        follower = threading.Thread(target=action, args=(new + 1,), daemon=True)
        follower.start()
        follower.join(20)
        assert not follower.is_alive(), moment
        assert all((np.asarray(output) == new + 1).all() for output in outputs()), moment


def test_stop_at_every_moment_of_a_launch(any_memory, capsys):
    fill = kernel(
        "int n, global float *a, global int *b, global int *c, global int *d",
        'a[i] = b[i] = c[i] = d[i] = n; if (i == 0) printf("%d\\n", n);',
    )
    a, b, c = np.zeros(8), np.zeros(8, np.int32), clnb.zeros(8, np.int32)
    unaligned = clnb.zeros(9, np.int32)[1:]

    def launch(n):
        fill(n, a, b, c, unaligned)
        assert capsys.readouterr().out.split()[-1] == str(n)

    def checked_launch(n):
        if threading.current_thread() is threading.main_thread() and n:
            return fill(n, a, b, c, unaligned)
        printed = capsys.readouterr().out
        assert printed == (f"{n - 1}\n" if n and a[0] == n - 1 else "")
        launch(n)

    seen = stop_everywhere(checked_launch, lambda: (a, b, c, unaligned))
    assert min(seen.values()) > 50


def test_stop_at_every_moment_of_a_repeated_launch(any_memory):
    copy = kernel("global const int *n, global int *a, global int *b", "a[i] = b[i] = n[i];")
    n, a, b = (clnb.zeros(8, np.int32) for _ in range(3))

    def launch(value):
        n[...] = value
        copy(n, a, b)

    assert min(stop_everywhere(launch, lambda: (a, b)).values()) > 20


def test_stop_at_every_moment_of_a_launch_on_images(cpu):
    paint = kernel(
        "float n, write_only image2d_t a, write_only image2d_t b",
        "write_imagef(a, (int2)(i, 0), (float4)n); write_imagef(b, (int2)(i, 0), (float4)n);",
    )
    region, on_host = clnb.image(width=8, height=2)[1:, 4:], np.zeros((1, 4, 4), np.float32)
    seen = stop_everywhere(lambda n: paint(n, region, on_host), lambda: (region, on_host))
    assert min(seen.values()) > 50


@pytest.mark.parametrize("index", [np.s_[:], np.s_[::-2]])
def test_stop_at_every_moment_of_an_upload(any_memory, index):
    part = clnb.zeros(64, np.int32)[index]
    assert min(stop_everywhere(lambda n: part.__setitem__(..., n), lambda: [part]).values()) > 20


def test_stop_at_every_moment_of_a_download(any_memory):
    x, other = clnb.array(np.arange(64)), clnb.array(-np.arange(64))
    moment = 0
    while stopped_at(moment, x.get):
        assert (other.get() == -np.arange(64)).all()
        assert (x.get() == np.arange(64)).all()
        moment += STRIDE
    assert moment > 50


def test_stop_is_not_lost_while_something_is_freed(cpu):
    def things():
        k, x = kernel("global int *x", "x[i] = 1;"), clnb.zeros(4, np.int32)
        with clnb.queue() as q:
            k(x)
        q.finish()
        session_for(cpu).close()
        clnb.zeros(4)  # now only `x` holds the old worker
        return [k, x, q]

    gc.collect()
    doomed, python_calls = things(), []
    sys.setprofile(lambda frame, event, _: event == "call" and python_calls.append(frame.f_code))
    doomed.clear()
    sys.setprofile(None)
    assert python_calls == []  # Python drops a Stop that lands in a finalizer


@unix_only("alarm signal")
def test_an_alarm_that_raises_is_held_back_as_stop_is(cpu):
    x, before = clnb.zeros(4), signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), session_for(cpu):
            signal.raise_signal(signal.SIGALRM)
            x[...] = 1
    finally:
        signal.signal(signal.SIGALRM, before)
    assert x.get().all()


def stop_soon(seconds=0.3):
    threading.Timer(seconds, signal.raise_signal, [signal.SIGINT]).start()


def test_a_stopped_build_keeps_device_arrays(cpu):
    x, session = clnb.array(np.ones(4, np.float32)), session_for(cpu)
    text = f"{SLOW_TO_BUILD}// {time.time()}\nM22 kernel void k() {{}}"
    with pytest.raises(KeyboardInterrupt), session:
        signal.raise_signal(signal.SIGINT)
        session.build(text, "", "")
    add()(x, x, x)
    assert x.get().tolist() == [2] * 4


def test_a_build_has_a_time_limit(cpu, monkeypatch):
    session = session_for(cpu)
    with monkeypatch.context() as patch, pytest.raises(clnb.BuildError, match=r"after 0\.3 s"):
        patch.setattr(clnb.config, "build_seconds", 0.3)
        with session:
            session.build(f"{SLOW_TO_BUILD}M40", "", "")
    add()(a := np.ones(1), a, a)
    assert a[0] == 2


def test_stop_ends_the_endless_kernel_of_another_thread(cpu):
    spin, errors = clnb.build(SPIN)["spin"], []
    spin(np.ones(1, np.int32))

    def run():
        with pytest.raises(clnb.KernelError) as caught:
            spin(np.zeros(1, np.int32))
        errors.append(caught.value)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    time.sleep(0.3)
    stop_soon()
    with pytest.raises(KeyboardInterrupt):
        clnb.zeros(4)
    thread.join(20)
    assert len(errors) == 1
    assert not clnb.zeros(4).get().any()


def test_stop_shows_one_sentence_in_a_notebook(notebook):
    notebook.run(
        "import signal, sys\n"
        "def stop_in(name):\n"
        "    def profile(frame, event, argument):\n"
        "        if frame.f_code.co_qualname == name:\n"
        "            sys.setprofile(None)\n"
        "            signal.raise_signal(signal.SIGINT)\n"
        "    sys.setprofile(profile)\n"
        "source = 'kernel void k(global float *x) { x[0] = 1; }'"
    )

    def shown(where, code):
        text = notebook.run(f"stop_in({where!r})\n{code}", raises="KeyboardInterrupt").text
        line, *in_profile, sentence = text.splitlines()
        assert code in line
        assert all("raise_signal" in line for line in in_profile)
        return sentence

    assert "starting" in shown("Process.__init__", "clnb.zeros(4)")
    notebook.run("x = clnb.zeros(4)")
    assert "build" in shown("Session.build", "clnb.build(source)")
    notebook.run("k = clnb.build(source)['k']")
    shown("bind", "k(x)")
    assert "before k ran" in shown("DeviceArgument.send", "k(x)")
    notebook.run("assert x[0] == 0")
    assert "finished" in shown("Session.wait_for_kernel", "k(x)")
    notebook.run("assert x[0] == 1")
    for where in "Job.write", "View.like":
        shown(where, "x[:] = 2")
    shown("Job.read", "x.get()")
    notebook.run("assert x[3] == 2")
