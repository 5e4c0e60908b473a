"""How long the debugger takes to open, and how much it sends to the page.

The time is Python's: the recording, the real launch, the text, the picture and the page's data.
"""

import statistics
import time

import numpy as np

import clnb
from clnb._base import render

SOURCE = """
kernel void total(global const float *a, global float *sums) {
    local float part[256];
    int id = get_local_id(0);
    part[id] = a[get_global_id(0)];
    for (int stride = 128; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < stride)
            part[id] += part[id + stride];
    }
    if (id == 0) sums[get_group_id(0)] = part[0];
}
kernel void tiled(global const float *a, global const float *b, global float *c, int n) {
    local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}
"""


def opened(launch, **place):
    """Seconds on the clock and on the processor, and the bytes of output."""
    clock, processor = time.perf_counter(), time.process_time()
    with clnb.debug(**place) as recorded:
        launch()
    [result] = recorded.launches
    size = len(repr(result)) + len(render.png(result)) * 4 // 3  # a PNG travels as base64
    size += len(render.widget(result).recording)
    return time.perf_counter() - clock, time.process_time() - processor, size


def main():
    program, random = clnb.build(SOURCE), np.random.default_rng(0).random
    row, sums = random(1 << 20, np.float32), np.zeros(4096, np.float32)
    a, b, c = random((3, 64, 64), np.float32)

    def total(count):
        return lambda: program["total"](row[:count], sums, global_size=count, local_size=256)

    def product():
        program["tiled"](a, b, c, 64, global_size=(64, 64), local_size=(16, 16))

    every_group = [(x, y) for x in range(4) for y in range(4)]
    print(f"{'':42}first (s)  again (s)  processor (s)  output (MB)  target")
    for name, launch, place, target in [
        ("256-item reduction", total(256), {}, "1 s"),
        ("64 × 64 tiled product", product, {}, "3 s, 5 MB"),
        ("64 × 64 tiled product, all 16 groups shown", product, {"groups": every_group}, ""),
        ("Reduction of 2**20, the last group shown", total(1 << 20), {"groups": [4095]}, ""),
    ]:
        launch()  # the driver's own compilation is not the debugger's
        first, *again = (opened(launch, **place) for _ in range(4))
        clock, processor, size = map(statistics.median, zip(*again, strict=True))
        print(f"{name:42}{first[0]:9.2f}{clock:11.2f}{processor:15.2f}{size / 1e6:13.2f}  {target}")


if __name__ == "__main__":
    main()
