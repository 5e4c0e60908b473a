"""The simulator's engine, with nobody watching, beside Oclgrind running the same launch.

Oclgrind runs optimised code here, on one thread, and looks for no races or unset values.
"""

import os
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl

from clnb._clang.modules import module_of
from clnb._simulator.engine import run
from clnb._simulator.lanes import Grid

SOURCE = """
kernel void julia(global const float *a, global float *out) {
    int column = get_global_id(0), row = get_global_id(1), passes = 0;
    float x = column / 21.0f - 1.5f, y = row / 21.0f - 1.5f;
    for (; passes < 200 && x * x + y * y < 4; passes++) {
        float next = x * x - y * y - 0.8f;
        y = 2 * x * y + 0.156f;
        x = next;
    }
    out[row * 64 + column] = passes;
}
kernel void sum(global const float *a, global float *out) {
    float total = 0;
    for (int i = 0; i < 65536; i++) total += a[i];
    out[0] = total;
}
kernel void hash(global const float *a, global float *out) {
    uint h = a[0];
    for (int i = 0; i < 65536; i++) h = (h ^ h >> 13) * 1664525u + i;
    out[0] = h;
}
"""

LAUNCHES = {
    "64×64 Julia set, 200 passes": ("julia", Grid((64, 64), (16, 16))),
    "one work-item sums 65,536 floats": ("sum", Grid((1,), (1,))),
    "one work-item hashes 65,536 times": ("hash", Grid((1,), (1,))),
}


def best(function: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        function()
        return time.process_time() - start

    return min(once() for _ in range(5))


def compare(queue: cl.CommandQueue, program: cl.Program, name: str, grid: Grid) -> str:
    arrays = np.ones(65536, np.float32), np.zeros(4096, np.float32)
    buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in arrays]
    kernel, module = cl.Kernel(program, name), module_of(SOURCE)
    ours = best(lambda: run(module, name, grid, arrays))
    theirs = best(lambda: kernel(queue, grid.global_size, grid.local_size, *buffers).wait())
    ratio = f"{theirs / ours:.1f}× faster" if ours < theirs else f"{ours / theirs:.1f}× slower"
    return f"{ours:.3f} s, Oclgrind {theirs:.3f} s: {ratio}"


def main() -> None:
    os.environ["OCLGRIND_NUM_THREADS"] = "1"
    platform = next((one for one in cl.get_platforms() if "Oclgrind" in one.name), None)
    if platform is None:
        print("Oclgrind is not installed, so there is nothing to compare with.")
        return
    queue = cl.CommandQueue(cl.Context(platform.get_devices()))
    program = cl.Program(queue.context, SOURCE).build()
    for title, (name, grid) in LAUNCHES.items():
        print(f"{title}: {compare(queue, program, name, grid)}")


if __name__ == "__main__":
    main()
