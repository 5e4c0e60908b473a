"""The stand-in has Apple silicon's limits, so that the lessons that pass on it prove something."""

import os
import subprocess
import sys

from apple_stand_in import build_apple_stand_in
from systems import linux_only

PROGRAM = """
import time, numpy as np, pyopencl as cl, pytest, clnb
clnb.config.auto_check = False
gpu, simulator = clnb.devices()
assert (gpu.type, simulator.platform) == ("gpu", "clnb") and clnb.current_device() == gpu
info = gpu.info()
assert (info["max_work_group_size"], info["local_mem_size"]) == (256, 32768)
assert not {"cl_khr_fp64", "cl_khr_fp16", "cl_khr_subgroups"} & gpu.extensions
with pytest.raises(clnb.DeviceError, match="cannot be divided"):
    gpu.partition(equally=1)
with pytest.raises(clnb.BuildError) as caught:
    clnb.build("kernel void k(global float *x) {\\n double d = x[0];\\n x[0] = d; }")
assert caught.value.diagnostics[0].line == 2

x = np.zeros(512, np.int32)
version = clnb.build("kernel void k(global int *x) { x[get_global_id(0)] = __OPENCL_C_VERSION__; }")
version["k"](x, local_size=256)
assert (x == 120).all()
with pytest.raises(clnb.LaunchError, match="256"):
    version["k"](x, local_size=512)

queue = cl.CommandQueue(cl.Context([gpu.to_pyopencl()]), properties=2)
def now():
    marker = cl.enqueue_marker(queue)
    marker.wait()
    return marker.profile.queued
first = now()
start = time.perf_counter_ns(); time.sleep(0.1); slept = time.perf_counter_ns() - start
assert slept * 3 / 125 * 0.99 < now() - first < slept

# clnb corrects the ticks. Left alone, they would make a launch 2.4% of its call at most.
busy = clnb.build("kernel void k(volatile global int *x, int n) { while (n--) x[0]++; }")["k"]
timing = clnb.benchmark(lambda: busy(x, 30_000_000, global_size=1), repeats=3)
assert 0.1 < timing.kernel_time / timing.wall_time <= 1
"""


@linux_only("the ICD file and the PoCL that the stand-in is made of")
def test_clnb_meets_apples_limits(tmp_path):
    settings = {k: v for k, v in os.environ.items() if k not in ("CLNB_DEVICE", "PYOPENCL_CTX")}
    settings["OCL_ICD_VENDORS"] = build_apple_stand_in(tmp_path)
    subprocess.run([sys.executable, "-c", PROGRAM], env=settings, check=True)
