"""The checks that nobody asked for."""

import numpy as np
import pytest
from check.buggy_kernels import floats
from systems import linux_only

import clnb
from clnb._check import inspection

pytestmark = pytest.mark.usefixtures("cpu")  # some of these kernels crash or never end

SOURCE = """\
kernel void total(global const float *a, global float *out) {
    out[0] += a[get_global_id(0)];
}
kernel void spray(global float *out, long step) {
    out[get_global_id(0) * step] = 1;
}
kernel void slow(global float *out) {
    for (int j = 0; j < 100000; j++) out[get_global_id(0)] += 1;
}
"""


@pytest.fixture
def kernels():
    return clnb.build(SOURCE)


def add_up(kernels, n=64):
    kernels["total"](floats(n), floats(1), global_size=n)


def test_warns_once_for_each_build(kernels, capsys):
    add_up(kernels)
    assert "Race in total, line 2" in capsys.readouterr().err
    add_up(kernels)
    assert capsys.readouterr().err == ""
    add_up(clnb.build(SOURCE))
    assert "Race in total, line 2" in capsys.readouterr().err


def test_waits_for_a_small_launch(kernels, capsys):
    add_up(kernels, 1 << 17)
    assert capsys.readouterr().err == ""
    add_up(kernels)
    assert "Race" in capsys.readouterr().err


def test_silent_when_clean_or_too_slow_to_simulate(kernels, capsys):
    out = np.zeros(64, np.float32)
    kernels["spray"](out, 1, global_size=64)
    kernels["slow"](out)
    assert capsys.readouterr().err == ""
    assert (out == 100001).all()


def test_silent_when_off_or_under_a_tool(kernels, capsys, monkeypatch):
    with clnb.check():
        add_up(kernels)
    clnb.benchmark(lambda: add_up(kernels))
    monkeypatch.setattr(clnb.config, "auto_check", False)
    add_up(kernels)
    assert "Race" not in capsys.readouterr().err


def test_its_own_failure_never_breaks_a_launch(kernels, monkeypatch):
    monkeypatch.setattr(inspection, "inspect", lambda *_, **__: 1 / 0)
    out = np.zeros(4, np.float32)
    kernels["spray"](out, 1, global_size=4)
    assert out.all()


@pytest.mark.parametrize("items", [64, 1_000_000])
@pytest.mark.parametrize(
    "place", [np.array, lambda data: clnb.array(data)], ids=["numpy", "device"]
)
def test_crash_names_the_line(kernels, capsys, items, place):
    with pytest.raises(clnb.KernelError) as crash:
        kernels["spray"](place(floats(1000)), 1 << 30, global_size=items)
    assert f"line 5: work-item 1 writes out[{1 << 30}], but out has 1000" in str(crash.value)
    assert "out[get_global_id(0) * step] = 1;" in str(crash.value)
    assert capsys.readouterr().err == ""


def test_crash_under_a_trace_names_the_line(kernels):
    with pytest.raises(clnb.KernelError, match="line 5: work-item 1 writes"), clnb.trace():
        kernels["spray"](floats(8), 1 << 30, global_size=8)


def test_crash_that_came_from_lost_data_admits_it(kernels):
    source = "kernel void k(global long *at, global int *out) { out[at[get_global_id(0)]] = 1; }"
    kernel, at = clnb.build(source)["k"], clnb.zeros(1 << 19, np.int64)
    clnb.build("kernel void k(global long *a) { a[0] = 1L << 40; }")["k"](at, global_size=1)
    with pytest.raises(clnb.KernelError, match="in at, so the simulator used zeros, and found no"):
        kernel(at, np.zeros(4, np.int32), global_size=1)


def test_timeout_names_the_loop(kernels):
    source = """kernel void k(volatile global int *a) {
        for (int j = 0; j < 4; j++) a[1] = j;
        while (a[0] == 0) {}
    }"""
    with pytest.raises(clnb.KernelError, match="The loop on line 3 never ends"):
        clnb.build(source)["k"](np.zeros(2, np.int32), global_size=1, timeout=0.5)


@linux_only("PoCL's wheel, which crashes on this where Intel's driver does not")
def test_crash_by_a_huge_private_array_names_it(kernels):
    source = """kernel void k(global int *a) {
        volatile int big[1 << 27];
        for (int i = 0; i < 1 << 27; i++) big[i] = i;
        a[0] = big[a[1]] + 1;
    }"""
    with pytest.raises(clnb.KernelError, match="big on line 2 takes 512 MiB of private memory"):
        clnb.build(source)["k"](np.zeros(8, np.int32), global_size=1)


@linux_only("PoCL's wheel, which crashes on this where Intel's driver does not")
def test_crash_by_recursion_names_the_call(kernels):
    source = """int down(global int *a, int n) {
        return n == a[0] ? 0 : a[n & 1] / (1 + down(a, n + 1)) + down(a, n + 2);
    }
    kernel void k(global int *a) { a[1] = down(a, 1); }"""
    with pytest.raises(clnb.KernelError, match="call of down on line 2 is recursive"):
        clnb.build(source)["k"](np.zeros(2, np.int32), global_size=1)


def test_notebook_shows_the_warning_and_the_report(notebook):
    notebook.run("import clnb, numpy as np; clnb.config.auto_check = True")
    notebook.run("%%cl\n" + SOURCE)
    launch = "total(np.ones(64, 'f'), np.ones(1, 'f'), global_size=64)"
    assert "Warning: total has a bug" in notebook.run(launch).text
    assert "Race in total, line 3" in notebook.run("%cl_check " + launch).text
