"""Prove that a CPU device really works in our memory. OpenCL lets it keep a copy instead."""

from typing import Any

import numpy as np
import pyopencl as cl

from .. import shared_memory
from . import compiler, memory

_SOURCE = "kernel void twice(global uint *x) { x[get_global_id(0)] *= 2; }"
_COUNT = 250  # no whole page or cache line, as a learner's array is not


def works_in_host_memory(queue: Any) -> bool:
    """Whether a kernel sees what we write, and we see what it writes, with no map or copy."""
    program, _ = compiler.compile_program(queue.context, _SOURCE, "")
    if program is None:  # the first real build will say why
        return False
    block = shared_memory.private(4 * _COUNT)
    values, buffer = block.array.view(np.uint32), memory.host_buffer(queue.context, block).handle
    kernel = cl.Kernel(program, "twice")
    kernel.set_arg(0, buffer)
    for number in 1, 5:  # the second time, a driver that copies on first use has its copy
        values[:] = number
        cl.enqueue_nd_range_kernel(queue, kernel, (_COUNT,), (1,)).wait()
        if (values != 2 * number).any():
            return False
    return True
