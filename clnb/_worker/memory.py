"""Buffers and images inside the worker, and the margins that catch stray writes on a CPU."""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyopencl as cl

from . import shared_memory
from .shared_memory import MARGIN

_LARGEST_FILL = 256 << 20
_READ_WRITE = cl.mem_flags.READ_WRITE
_IN_PLACE = _READ_WRITE | cl.mem_flags.USE_HOST_PTR


@dataclass(slots=True)
class Memory:
    """An OpenCL memory object. On a CPU it lies at `start` in `backing`, which we can read."""

    handle: Any
    nbytes: int
    backing: memoryview | None = None
    start: int = 0
    whole: bool = True
    _last_part: tuple[int, int, "Memory"] | None = field(default=None, repr=False)

    def part(self, offset: int, nbytes: int) -> "Memory":
        if nbytes == self.nbytes:
            return self
        if self._last_part is None or self._last_part[:2] != (offset, nbytes):
            handle = self.handle.get_sub_region(offset, nbytes)
            part = Memory(handle, nbytes, self.backing, self.start + offset, whole=False)
            self._last_part = offset, nbytes, part
        return self._last_part[2]


def new_buffer(context: Any, nbytes: int, on_host: bool) -> Memory:
    if on_host:
        return _buffer_in(
            context, shared_memory.private(shared_memory.capacity_for(nbytes)), nbytes
        )
    return Memory(cl.Buffer(context, _READ_WRITE, nbytes), nbytes)


def clear(queue: Any, buffer: Memory) -> None:
    """NVIDIA hangs on a fill of 2 GiB or more, so one piece is filled and then copied."""
    handle, piece = buffer.handle, min(buffer.nbytes, _LARGEST_FILL)
    cl.enqueue_fill_buffer(queue, handle, np.zeros(1, np.uint8), 0, piece)
    for start in range(piece, buffer.nbytes, piece):
        count = min(piece, buffer.nbytes - start)
        cl.enqueue_copy(queue, handle, handle, byte_count=count, dst_offset=start)
    queue.finish()


def new_image(
    context: Any, layout: tuple[int, int], size: tuple[int, ...], nbytes: int, on_host: bool
) -> Memory:
    image_format = cl.ImageFormat(*layout)
    if not on_host:
        return Memory(cl.create_image(context, _READ_WRITE, image_format, size), nbytes)
    backing = shared_memory.private(shared_memory.capacity_for(nbytes))
    start = shared_memory.offset_in(backing.nbytes, nbytes)
    pixels = backing[start : start + nbytes]
    handle = cl.create_image(context, _IN_PLACE, image_format, size, hostbuf=pixels)
    return Memory(handle, nbytes, backing.data, start)


def _buffer_in(context: Any, backing: np.ndarray, nbytes: int) -> Memory:
    start = shared_memory.offset_in(backing.nbytes, nbytes)
    handle = cl.Buffer(context, _IN_PLACE, hostbuf=backing[start : start + nbytes])
    return Memory(handle, nbytes, backing.data, start)


class Segment:
    """Memory shared with the parent, which NumPy arrays pass through."""

    def __init__(self, queue: Any, memory: np.ndarray, on_host: bool, pin: bool) -> None:
        self._queue, self._memory, self._on_host = queue, memory, on_host
        self._buffer: Memory | None = None
        self._mapping: Any = None
        if pin:  # a mapped buffer is page-locked, which makes copies ten times faster
            pinned = cl.Buffer(queue.context, _IN_PLACE, hostbuf=memory)
            flags = cl.map_flags.READ  # for writing, unmapping would upload it all
            self._mapping, _ = cl.enqueue_map_buffer(
                queue, pinned, flags, 0, memory.shape, np.uint8
            )

    def close(self) -> None:
        """Unmapping is a command like any other, and must end before the memory goes."""
        if self._mapping is not None:
            self._mapping.base.release(self._queue).wait()
            self._queue.finish()

    def bytes(self, nbytes: int) -> np.ndarray:
        start = shared_memory.offset_in(self._memory.nbytes, nbytes)
        return self._memory[start : start + nbytes]

    def buffer(self, nbytes: int) -> Memory:
        """What a kernel gets: this very memory on a CPU, and a twin on the device elsewhere."""
        if self._buffer is None or self._buffer.nbytes != nbytes:
            self._buffer = None
            context = self._queue.context
            if self._on_host:
                self._buffer = _buffer_in(context, self._memory, nbytes)
            else:
                self._buffer = new_buffer(context, nbytes, on_host=False)
        return self._buffer


Watch = tuple[int, int, memoryview, bytes]


@functools.cache
def _canary(index: int) -> bytes:
    """Differs between arguments, and is a float that adding or scaling visibly changes."""
    return bytes([0x41 - index % 14]) * MARGIN


def watch_margins(memories: list[tuple[int, Memory]]) -> list[Watch]:
    """For each margin of each argument: its index, where the margin lies, and what it holds."""
    watches = []
    for index, memory in memories:
        backing = memory.backing
        # Beside a slice lie its array's other elements, which another argument may write.
        if backing is None or not (memory.whole or _alone(memory, memories)):
            continue
        for offset in memory.nbytes, -MARGIN:
            margin = backing[memory.start + offset : memory.start + offset + MARGIN]
            if memory.whole:
                margin[:] = _canary(index)
            watches.append((index, offset, margin, margin.tobytes()))
    return watches


def _alone(memory: Memory, memories: list[tuple[int, Memory]]) -> bool:
    return sum(other.backing is memory.backing for _, other in memories) == 1


def first_stray_write(watches: list[Watch]) -> tuple[int, int] | None:
    """The argument, and the offset from its start, of a byte written outside it. Undoes them."""
    found = None
    for index, offset, margin, expected in watches:
        if margin.tobytes() != expected:
            changed = np.flatnonzero(np.frombuffer(margin, "u1") != np.frombuffer(expected, "u1"))
            found = found or (index, offset + int(changed[0 if offset >= 0 else -1]))
            margin[:] = expected
    return found
