"""How long a warm trace takes, and that it stays bounded on huge and endless launches."""

import contextlib
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

import clnb

SOURCE = """
kernel void transpose(global const float *a, global float *out) {
    local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = a[y * 32 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * 32 + x] = tile[x][y];
}
kernel void matmul(global const float *a, global float *out) {
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * a[k * n + x];
    out[y * n + x] = sum;
}
kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }
kernel void spin(volatile global float *a) { while (a[0] > 0) a[1] += 1; }
"""


def traced(launch, shown=False):
    """Seconds for the trace and the real launch, and how many accesses were recorded."""
    started = time.perf_counter()
    with contextlib.suppress(clnb.KernelError), clnb.trace() as trace:
        launch()
    [result] = trace.launches
    if shown:
        repr(result)
        result.picture._repr_mimebundle_()
    return time.perf_counter() - started, len(result.accesses)


def with_peak_memory(work):
    """The result of `work()`, and the most that this process and its workers grew meanwhile."""

    def resident():
        total, me = 0, psutil.Process()
        for process in (me, *me.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total

    before = peak = resident()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not running.done():
            peak = max(peak, resident())
            time.sleep(0.02)
    return running.result(), peak - before


def main():
    program = clnb.build(SOURCE)
    a, out = np.ones((2, 32, 32), np.float32)
    warm = {
        "32 × 32 transpose (target: under 2 s)": lambda: program["transpose"](
            a, out, global_size=(32, 32), local_size=(32, 32)
        ),
        "32 × 32 matrix product": lambda: program["matmul"](
            a, out, global_size=(32, 32), local_size=(16, 16)
        ),
    }
    for name, launch in warm.items():
        first, accesses = traced(launch, shown=True)
        alone, shown = (
            statistics.median(traced(launch, shown)[0] for _ in range(3)) for shown in (False, True)
        )
        print(
            f"{name}: {alone:.2f} s, {shown:.2f} s with its table and picture "
            f"(first time {first:.2f} s; {accesses:,} accesses)"
        )

    big, result = np.ones((2, 96, 96), np.float32)
    sizes = {"global_size": big.shape, "local_size": (16, 16)}
    runs = [traced(lambda: program["matmul"](big, result, **sizes)) for _ in range(4)]
    seconds, accesses = sorted(runs[1:])[1]
    rate = accesses / seconds / 1e6
    print(f"96 × 96 matrix product: {rate:.1f} million accesses a second (target: 2)")

    million = np.ones(1 << 20, np.float32)
    bounded = {
        "1,048,576 work-items": lambda: program["twice"](million, global_size=million.size),
        "An endless loop, real launch stopped at 1 s": lambda: program["spin"](
            a, global_size=256, local_size=64, timeout=1
        ),
    }
    for name, launch in bounded.items():
        (seconds, accesses), growth = with_peak_memory(lambda launch=launch: traced(launch))
        print(f"{name}: {seconds:.2f} s, {accesses:,} accesses, {growth >> 20} MiB more memory")


if __name__ == "__main__":
    main()
