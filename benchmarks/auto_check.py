"""What the automatic check adds to a kernel's first launch, and to a loop of launches.

Times are by the wall clock. Each first launch is the first of a new Python process.
"""

import statistics
import subprocess
import sys
import time

import numpy as np

import clnb
from clnb._base import hooks

FIRST_LAUNCH_TARGET, LOOP_TARGET = 0.3, 0.05
ADD = """kernel void k(global const float *a, global const float *b, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = a[i] + b[i];
}"""
SUM = """kernel void k(global const float *a, global const float *b, global float *out, int n) {
    local float part[64];
    int l = get_local_id(0);
    part[l] = a[get_global_id(0)];
    for (int s = 32; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < s) part[l] += part[l + s];
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}"""
ROUNDS = "\n".join(
    f"    {x} = rotate({x} + {y} + {2654435761 * line % 2**32}u, {line % 31 + 1}u) ^ {y};"
    for line, (x, y) in enumerate(["xy", "yx"] * 1000)
)
HASH = f"""kernel void k(global const float *a, global const float *b, global float *out, int n) {{
    uint i = get_global_id(0), x = i, y = as_uint(a[i]);
{ROUNDS}
    out[i] = x ^ y;
}}"""

# The source, the work-items, and what makes an array.
FIRST_LAUNCHES = {
    "add, 4": (ADD, 4, np.zeros),
    "add, 4,096": (ADD, 1 << 12, np.zeros),
    "add, 2^20": (ADD, 1 << 20, np.zeros),
    "tree sum, 2^20": (SUM, 1 << 20, np.zeros),
    "add, 2^28, 3 GB of NumPy arrays": (ADD, 1 << 28, np.zeros),
    "add, 2^28, 3 GB of device arrays": (ADD, 1 << 28, clnb.zeros),
    "hash of 2,000 lines, 4,096": (HASH, 1 << 12, np.zeros),
}


def first_launch(source, items, make):
    """The time of the launch, less that of the device's own part."""
    kernel, arrays = clnb.build(source)["k"], [make(items, np.float32) for _ in range(3)]
    check, spent = hooks.automatic_check, {}

    def timed(name, action, *arguments):
        start = time.perf_counter()
        action(*arguments)
        spent[name] = time.perf_counter() - start

    def timed_check(launch, proceed):
        timed("all", check, launch, lambda launch: timed("device", proceed, launch))

    hooks.automatic_check = timed_check
    kernel(*arrays, items, local_size=min(items, 64))
    return spent["all"] - spent["device"]


def loops(make):
    """The times of 2,000 launches of 2,000 sizes, without the check and with it.

    The two loops take turns, 20 launches at a time, so that they meet the same load.
    """
    kernels = {on: clnb.build(f"{ADD} // {time.time_ns()}")["k"] for on in (False, True)}
    arrays, seconds = [make(200_000, np.float32) for _ in range(3)], {False: 0.0, True: 0.0}

    def launch(on, sizes):
        clnb.config.auto_check, start = on, time.perf_counter()
        for n in sizes:
            kernels[on](*arrays, n, global_size=-(-n // 64) * 64, local_size=64)
        return time.perf_counter() - start

    for on, kernel in kernels.items():
        launch(on, [200_000])
        clnb.config.auto_check = False  # PoCL compiles a small grid apart from a large one
        kernel(*arrays, 64, global_size=64, local_size=64)
    for turn, first in enumerate(range(100, 200_001, 2000)):
        for on in (False, True) if turn % 2 else (True, False):
            seconds[on] += launch(on, range(first, first + 2000, 100))
    return seconds[False], seconds[True]


def main():
    print(f"{clnb.current_device().name}\n\nAdded to a first launch, the median of 3")
    for name in FIRST_LAUNCHES:
        runs = [float(subprocess.check_output([sys.executable, __file__, name])) for _ in range(3)]
        print(f"{name:34} {statistics.median(runs):6.3f} s")
    print(f"The target is {FIRST_LAUNCH_TARGET} s.\n\n2,000 launches, the median of 9 runs")
    for name, make in ("NumPy arrays", np.zeros), ("device arrays", clnb.zeros):
        off, on = sorted((loops(make) for _ in range(9)), key=lambda pair: pair[1] / pair[0])[4]
        print(f"{name:14} off {off:6.3f} s   on {on:6.3f} s   {on / off - 1:+.1%}")
    print(f"The target is {LOOP_TARGET:.0%}.")


if __name__ == "__main__":
    print(first_launch(*FIRST_LAUNCHES[sys.argv[1]])) if sys.argv[1:] else main()
