"""What is particular to clnb's simulator as a device. The `device` fixture covers the rest."""

import _thread
import subprocess
import sys
import threading

import numpy as np
import pytest
from kernels import kernel

import clnb

# A number that changes keeps the simulator from proving that the loop is endless.
LONG_LOOP = "\nfor (ulong n = 1; n != x[0]; n++) x[1] = n;"


@pytest.fixture(autouse=True)
def simulator():
    before = clnb.current_device()
    yield clnb.use("simulator")
    clnb.use(before)


def test_it_is_the_first_simulator_and_lists_what_it_has(simulator):
    assert simulator == clnb.devices("simulator")[0] and simulator.platform == "clnb"
    assert simulator.info()["extensions"] == sorted(simulator.extensions)
    assert {"cl_khr_subgroups", "cl_khr_fp64", "cl_khr_fp16"} <= simulator.extensions
    tests = "".join(f"\n#ifdef {name}\nx[0]++;\n#endif\n" for name in simulator.extensions)
    x = np.zeros(1, np.int32)
    kernel("global int *x", tests)(x)
    assert x[0] == len(simulator.extensions)


def test_its_worker_needs_no_pyopencl():
    code = "import sys, clnb._worker.simulator.backend; sys.exit('pyopencl' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_pyopencl_needs_a_real_driver(simulator):
    with pytest.raises(clnb.DeviceError, match="needs a real OpenCL driver"):
        simulator.to_pyopencl()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("x[i + 1] = 1;", r"wrote x\[8\], but x has 8 elements \(line 3, work-item 7\)"),
        ("x[i] = x[i - 2];", r"read x\[-2\].*work-item 0"),
        ("atomic_inc(x + 9);", r"updated x\[9\]"),
        ("x[i] = vload4(0, x + i).x;", r"read x\[5\] to x\[8\].*work-item 5"),
        ("int t[2][3]; t[i][0] = 1; x[i] = t[0][0];", r"wrote t\[2\]\[0\], but t has 6"),
        ("local int t[4][4]; t[0][i] = 1;", "index 4 of a dimension that has 4"),
        ("x[i] = *(global int *)((global char *)x + 1);", "not a multiple of the size"),
        ("x[i] = *(global int *)0;", "null pointer"),
        ("if (i) barrier(CLK_LOCAL_MEM_FENCE);", "only part of a work-group"),
        ('printf("%f", i);', "gives an integer"),
        ("local int t[8]; async_work_group_copy(t, x, 8, 0);", "never waits"),
        ("int huge[1 << 20]; huge[i] = 1; x[i] = huge[x[i]];", "huge takes 4 MiB of private"),
        ('__asm__ volatile("nop");', "inline assembly"),
        ("while (x[0] == 0) {}", "never ends"),
    ],
)
def test_a_fault_names_its_line_and_loses_nothing(body, words, no_auto_check):
    kept, x = clnb.array(np.arange(4)), np.zeros(8, np.int32)
    kernel("global long *kept", "kept[i] += 1;")(kept)
    with pytest.raises(clnb.KernelError, match=words) as caught:
        kernel("global int *x", f"\n{body}\n")(x, local_size=8)
    assert "(line 3" in str(caught.value) and f"\n    {body}\n" in str(caught.value)
    assert not x.any() and kept.get().tolist() == [1, 2, 3, 4]


def test_the_automatic_check_does_not_repeat_the_line_and_its_cure():
    with pytest.raises(clnb.KernelError, match=r"read x\[8\]") as caught:
        kernel("global int *x", "\nint next = x[i + 1];\n")(np.zeros(8, np.int32))
    assert str(caught.value).count("int next = x[i + 1];") == 1


def test_a_write_outside_a_slice_or_an_image_is_dropped(no_auto_check):
    whole = clnb.zeros(96, np.int32)
    with pytest.raises(clnb.KernelError, match=r"x\[32\](?s:.*)x may be partly written"):
        kernel("global int *x", "x[i + 1] = 1;")(whole[32:64])
    assert np.flatnonzero(whole.get()).tolist() == list(range(33, 64))
    paint = kernel("write_only image2d_t to", "write_imagef(to, (int2)(i, 2), 1.0f);")
    with pytest.raises(clnb.KernelError, match=r"pixel \(0, 2\) of to, which is 3 × 2"):
        paint(clnb.image(np.zeros((2, 3, 4), np.float32)), global_size=3)


def test_a_timeout_names_the_loop_and_keeps_what_was_printed(capsys):
    x = clnb.zeros(2, np.uint64)
    slow = kernel("global ulong *x", f'printf("started\\n"); {LONG_LOOP}')
    with pytest.raises(clnb.KernelError, match=r"0\.2 s, when the loop .*\(line 3\)") as caught:
        slow(x, global_size=1, timeout=0.2)
    assert caught.value.timed_out and capsys.readouterr().out == "started\n"
    assert x.get()[1] > 0


def test_stop_ends_a_kernel_and_the_next_one_runs():
    x, slow = np.zeros(2, np.uint64), kernel("global ulong *x", LONG_LOOP)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        slow(x, global_size=1)
    x[0] = 5
    slow(x, global_size=1)
    assert x.tolist() == [5, 4]


def test_a_variable_at_program_scope_lasts_between_launches():
    source = """global int total = 10;
kernel void add(int n) { total += n; }
kernel void get(global int *out) { *out = total; }"""
    program, out = clnb.build(source), np.zeros(1, np.int32)
    for n in 1, 2:
        program["add"](n, global_size=1)
    program["get"](out)
    assert out[0] == 13


def test_a_link_error_and_a_wrong_option_fail_the_build():
    with pytest.raises(clnb.BuildError, match="undefined function 'gone'") as caught:
        kernel("global int *x", "\nx[i] = gone(i);\nx[i] = gone(0);", before="int gone(int);")
    assert [d.line for d in caught.value.diagnostics] == [3]
    with pytest.raises(clnb.BuildError, match="Invalid build option: -cl-faster"):
        kernel("global int *x", "x[i] = 1;", options="-cl-mad-enable -cl-faster")


def test_a_kernels_table_and_a_profile():
    body = "local float t[12]; int p[5]; p[i] = 1; t[i] = p[i]; x[i] = t[i];"
    k = kernel("global float *x", body)
    info = k.info()
    assert (info.local_mem_size, info.private_mem_size, info.preferred_multiple) == (48, 20, 32)
    with clnb.profile() as profile:
        k(np.zeros(4, np.float32), local_size=4)
    assert [event.kind for event in profile.events] == ["upload", "launch", "download"]
    assert all(event.end > event.start for event in profile.events)
