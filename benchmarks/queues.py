"""Queued and waited launches beside PyOpenCL at its fastest, and an upload that overlaps a kernel.

python benchmarks/queues.py [--ladders] [--picture FILE]
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from plain import ADD, medians, plain_add

import clnb
from clnb._base import render

STEPS = 2000
STENCIL = """kernel void heat(global const float *u, global float *v, float rate) {
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0), i = y * n + x;
    bool inside = x > 0 && y > 0 && x < n - 1 && y < n - 1;
    v[i] = inside ? u[i] + rate * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - 4 * u[i]) : u[i];
}"""
CHURN = """kernel void churn(global float *x, int rounds) {
    float value = x[get_global_id(0)];
    for (int i = 0; i < rounds; i++) value = sin(value) + 1;
    x[get_global_id(0)] = value;
}"""


def row(work: str, ours: float, theirs: float, target: str) -> None:
    times = f"clnb {ours * 1e6:6.1f} µs, PyOpenCL {theirs * 1e6:5.1f} µs"
    print(f"  {work:52} {times}: {ours / theirs:.2f}×, target {target}")


def stencil(n: int, target: str) -> None:
    context, queue, _ = plain_add()
    import pyopencl as cl

    start = np.random.default_rng(0).random((n, n), np.float32)
    heat, arrays = clnb.build(STENCIL)["heat"], [clnb.array(start) for _ in range(2)]
    plain = cl.Program(context, STENCIL).build().heat
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=start) for _ in range(2)]
    plain.set_scalar_arg_dtypes([None, None, np.float32])  # which makes PyOpenCL much faster

    def ours() -> None:
        u, v = arrays
        with clnb.queue() as q:
            for step in range(STEPS):
                heat(u, v, 0.1 + step * 1e-5, global_size=(n, n), local_size=(32, 8))
                u, v = v, u
        q.finish()

    def theirs() -> None:
        u, v = buffers
        for step in range(STEPS):
            plain(queue, (n, n), (32, 8), u, v, 0.1 + step * 1e-5)
            u, v = v, u
        queue.finish()

    ours()
    theirs()
    expected = np.empty_like(start)
    cl.enqueue_copy(queue, expected, buffers[0])
    assert np.allclose(arrays[0].get(), expected, atol=1e-5)
    times = medians({"clnb": ours, "plain": theirs}, rounds=15)
    work = f"A step of {STEPS:,} queued, {n}², changing scalar"
    row(work, times["clnb"] / STEPS, times["plain"] / STEPS, target)


def waited(target: str) -> None:
    context, queue, plain = plain_add()
    import pyopencl as cl

    add, arrays = clnb.build(ADD)["add"], [clnb.zeros(64) for _ in range(3)]
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=np.zeros(64, np.float32)) for _ in range(3)]
    plain.set_scalar_arg_dtypes([None] * 3)
    n = 64
    contenders = {
        "clnb": lambda: add(*arrays, global_size=(n,), local_size=(n,)),
        "plain": lambda: plain(queue, (n,), (n,), *buffers).wait(),
    }
    ours, theirs = medians(contenders, rounds=15, calls=500).values()
    row("A waited tiny launch with fresh tuples", ours, theirs, target)


def overlap(picture: Path | None) -> None:
    churn, count = clnb.build(CHURN)["churn"], 16 << 20
    chunks = np.random.default_rng(0).random((6, count), np.float32)
    even, odd = clnb.zeros(count), clnb.zeros(count)
    queues = clnb.queue(), clnb.queue()

    def pipeline() -> None:
        for number, chunk in enumerate(chunks):
            with queues[number % 2]:
                buffer = odd if number % 2 else even
                buffer[...] = chunk
                churn(buffer, 200)

    for _ in range(2):  # the first makes the staging memory
        with clnb.profile() as p:
            pipeline()
    uploads, launches = ([e for e in p.events if e.kind == kind] for kind in ("upload", "launch"))
    shared = sum(
        max(min(a.end, b.end) - max(a.start, b.start), 0) for a in uploads for b in launches
    )
    total = sum(event.duration for event in uploads)
    print(
        f"  Two queues: {shared * 1e3:.1f} ms of {total * 1e3:.1f} ms of uploads overlap a kernel"
    )
    if picture:
        picture.write_bytes(render.png(p) or b"")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ladders", action="store_true", help="then run ladders.py")
    parser.add_argument("--picture", type=Path, help="save the GPU's timeline as this PNG")
    options = parser.parse_args()
    gpus, cpus = clnb.devices("gpu"), clnb.devices("cpu")
    for device in gpus[:1]:
        print(clnb.use(device).name)
        stencil(1024, "1.3×")
        waited("2.5×")
        overlap(options.picture)
    for device in cpus[:1]:
        print(clnb.use(device).name)
        stencil(64, "3×")
        waited("3.5×")
    if options.ladders:
        subprocess.run([sys.executable, Path(__file__).with_name("ladders.py")], check=True)


if __name__ == "__main__":
    main()
