"""Memory is freed and shared out well, and a refusal names its true cause."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from kernels import kernel
from systems import linux_only, run_python

import clnb
from clnb._devices.device import session_for
from clnb._worker.messages import DriverFailure, Evaluate, Finish, NewImage

PRELUDE = """
import clnb, numpy as np
clnb.use("cpu")
inc = clnb.build("kernel void inc(global int *x) { x[get_global_id(0)] += 1; }")["inc"]
"""


def printed_by(script, **environment):
    return run_python("-c", script, **environment).stdout.splitlines()


def test_the_failure_of_a_request_with_no_reply_comes_with_the_next(cpu):
    probe = Evaluate("kernel void clnb_probe(global ulong *out) { out[0] = 7; }", "", 1)
    with session_for(cpu) as worker:
        worker.post(NewImage(worker.new_id(), (0, 0), (1, 1), 16))
        with pytest.raises(DriverFailure):
            worker.call(Finish())
        assert worker.call(probe) == [7]


def test_the_failure_of_abandoned_work_reaches_no_later_call(cpu):
    with pytest.raises(ZeroDivisionError), session_for(cpu) as worker:
        worker.post(NewImage(worker.new_id(), (0, 0), (1, 1), 16))
        raise ZeroDivisionError
    assert clnb.array([1, 2]).get().tolist() == [1, 2]
    assert worker.alive


def test_the_notebooks_process_never_loads_pyopencl():
    script = f"{PRELUDE}inc(np.zeros(4, 'i4')); import sys; print('pyopencl' in sys.modules)"
    assert printed_by(script) == ["False"]


def test_deleting_an_array_frees_it_with_no_further_call(cpu):
    fill, x = kernel("global int *x", "x[i] = 1;"), clnb.zeros(16 << 20, np.int32)
    fill(x)
    fill(x)
    with session_for(cpu) as worker:
        process = psutil.Process(worker.process.pid)
    before, deadline = process.memory_info().rss, time.monotonic() + 10
    del x
    while process.memory_info().rss > before - (60 << 20):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_new_array_at_a_deleted_ones_address_is_not_taken_for_it(cpu):
    count_up = kernel("global int *x", "x[i] = i;")
    for size in range(1, 9):
        x = clnb.zeros(size, np.int32)
        count_up(x, local_size=1)
        assert x.get().tolist() == list(range(size))
        del x


def test_threads_on_two_devices_lose_no_write():
    bump = "x[i] += 1; y[i] += 1;"
    kernels = [kernel("global int *x, global int *y", bump, device=d) for d in ("cpu", "simulator")]
    x, y = clnb.zeros(4, np.int32), clnb.zeros(4, np.int32)

    def work(which):
        for _ in range(150):
            kernels[which % 2](*[x, y][:: 1 if which < 2 else -1])
            assert np.ptp(x.get()) == 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert x.get().tolist() == y.get().tolist() == [600] * 4


def test_more_tiny_arrays_than_can_have_guards(cpu):
    count = 70_000 if sys.platform == "linux" else 5000  # Linux allows only 65,530 mappings
    bump, first = kernel("global int *x", "x[i] += 1;"), clnb.array(np.arange(4, dtype=np.int32))
    many = [clnb.zeros(4, np.int32) for _ in range(count)]
    for x in first, *many[:: count // 20]:
        bump(x)
    assert first.get().tolist() == [1, 2, 3, 4]
    assert [int(x.get().sum()) for x in many[:: count // 40]] == [4, 0] * 20
    with pytest.raises(clnb.KernelError, match=r"x\[4\]"):
        bump(many[-1], global_size=5)
    with pytest.raises(clnb.KernelError, match="crashed"):  # an ordinary array still has guards
        kernel("global int *x", "x[i + 100000] = 1;")(clnb.zeros(1000, np.int32))


@linux_only("a ulimit on address space")
def test_limits_on_address_space_and_open_files():
    script = f"""
import os, resource
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
{PRELUDE}
arrays = [clnb.zeros(100_000, "i4") for _ in range(300)] + [np.zeros(1 << 24, "i4")]
for x in arrays:
    inc(x)
print(sum(int(x[-1]) for x in arrays))
try:
    hoard = [clnb.zeros(200 << 20, "u1") for _ in range(30)]
except clnb.DeviceError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
files = []
try:
    while True:
        files.append(open(os.devnull))
except OSError:
    try:
        inc(np.zeros(300_000, "i4"))
    except clnb.DeviceError as error:
        print(error)
files.clear()
inc(arrays[0])
print(arrays[0][0])
"""
    total, memory, files, after = printed_by(script)
    assert (total, after) == ("301", "2")
    assert "ulimit -v" in memory
    assert "ulimit -n" in files


def test_a_cache_folder_that_cannot_be_made(tmp_path):
    (file := tmp_path / "file").touch()
    folders = {"XDG_CACHE_HOME": str(file / "cache"), "POCL_CACHE_DIR": str(file / "pocl")}
    assert printed_by(f"{PRELUDE}inc(x := np.zeros(1, 'i4')); print(x[0])", **folders) == ["1"]


def test_a_repeated_call_follows_its_array_from_device_to_device():
    bump, x = kernel("global int *x, global int *same", "x[i] += 1;"), clnb.zeros(80, np.int32)
    part, before = x[32:], clnb.current_device()
    try:
        for name in ["cpu", "cpu", "simulator", "simulator"] * 2:
            clnb.use(name)
            bump(part, part)
    finally:
        clnb.use(before)
    assert x.get().tolist() == [0] * 32 + [8] * 48
