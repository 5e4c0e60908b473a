"""The cost of a call with large arrays, beside plain PyOpenCL on the current device."""

import numpy as np
from plain import ADD, medians, plain_add

import clnb

COUNT = 16 << 20  # 64 MB of floats


def large_arrays() -> None:
    context, queue, theirs = plain_add()
    import pyopencl as cl

    flags, add = cl.mem_flags, clnb.build(ADD)["add"]
    a, b = np.random.default_rng(0).random((2, COUNT), np.float32)
    outs = {name: np.zeros_like(a) for name in ("clnb", "usual", "reused", "pinned")}
    reused = [cl.Buffer(context, flags.READ_WRITE, a.nbytes) for _ in range(3)]
    access = cl.map_flags.READ | cl.map_flags.WRITE
    pinned = [
        cl.enqueue_map_buffer(queue, buffer, access, 0, a.shape, a.dtype)[0]
        for buffer in [cl.Buffer(context, flags.ALLOC_HOST_PTR, a.nbytes) for _ in range(3)]
    ]

    def usual() -> None:
        inputs = [
            cl.Buffer(context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=x) for x in (a, b)
        ]
        result = cl.Buffer(context, flags.WRITE_ONLY, a.nbytes)
        theirs(queue, a.shape, None, *inputs, result)
        cl.enqueue_copy(queue, outs["usual"], result)

    def with_reused_buffers() -> None:
        cl.enqueue_copy(queue, reused[0], a)
        cl.enqueue_copy(queue, reused[1], b)
        theirs(queue, a.shape, None, *reused)
        cl.enqueue_copy(queue, outs["reused"], reused[2])

    def through_pinned_memory() -> None:
        for buffer, staging, data in zip(reused, pinned, (a, b), strict=False):
            staging[:] = data
            cl.enqueue_copy(queue, buffer, staging, is_blocking=False)
        theirs(queue, a.shape, None, *reused)
        cl.enqueue_copy(queue, pinned[2], reused[2])
        outs["pinned"][:] = pinned[2]

    contenders = {
        "clnb": lambda: add(a, b, outs["clnb"]),
        "PyOpenCL, COPY_HOST_PTR and enqueue_copy": usual,
        "PyOpenCL, reused buffers": with_reused_buffers,
        "PyOpenCL, reused and pinned buffers": through_pinned_memory,
    }
    times = medians(contenders, rounds=11)
    assert all(np.array_equal(out, a + b) for out in outs.values())
    print("Adding 64 MB NumPy arrays, in and out")
    for name, seconds in times.items():
        print(f"  {name:42} {seconds * 1e3:7.1f} ms  {seconds / times['clnb']:5.2f}× clnb's time")


def main() -> None:
    print(clnb.current_device().name)
    large_arrays()


if __name__ == "__main__":
    main()
