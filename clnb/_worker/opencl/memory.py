"""Buffers, images and shared segments inside the worker, each between its margins."""

import itertools
from typing import Any

import numpy as np
import pyopencl as cl

from .. import shared_memory
from ..margins import MOST_REACH, PAINTS, Padded
from ..shared_memory import MARGIN

_LARGEST_FILL = 256 << 20
_LARGEST_MOVED = 16 * MOST_REACH
_READ_WRITE = cl.mem_flags.READ_WRITE
_IN_PLACE = _READ_WRITE | cl.mem_flags.USE_HOST_PTR
_paints = itertools.cycle(PAINTS)


class MemoryObject(Padded):
    """An OpenCL memory object. This plain kind has no margins: it is a GPU's image."""

    _last_part: tuple[int, int, Any] | None = None

    def __init__(self, handle: Any, nbytes: int) -> None:
        self.handle, self.nbytes = handle, nbytes

    def part(self, offset: int, nbytes: int) -> Any:
        if nbytes == self.nbytes:
            return self.handle
        if self._last_part is None or self._last_part[:2] != (offset, nbytes):
            self._last_part = offset, nbytes, self._sub_buffer(offset, nbytes)
        return self._last_part[2]

    def wider(self, after: int) -> "MemoryObject":
        """The same contents with a margin of `after` bytes behind them, if they can be moved."""
        return self

    def _sub_buffer(self, offset: int, nbytes: int) -> Any:
        return self.handle.get_sub_region(offset, nbytes)


class HostMemory(MemoryObject):
    """Memory of this process, which a CPU's kernels use in place."""

    def __init__(
        self, handle: Any, block: shared_memory.GuardedBlock, movable: bool = False
    ) -> None:
        super().__init__(handle, block.array.nbytes)
        self._block, self._bytes, self._movable = block, block.memory.data, movable
        self.before, self.after, self.guarded = block.before, block.after, block.guarded

    def window(self, start: int, end: int) -> memoryview:
        origin = self._block.start
        return self._bytes[origin + start : origin + end]

    def read(self, start: int, end: int) -> bytes:
        return self.window(start, end).tobytes()

    def write(self, start: int, contents: bytes) -> None:
        self.window(start, start + len(contents))[:] = contents

    def fill(self, start: int, end: int, byte: int) -> None:
        self.window(start, end)[:] = bytes((byte,)) * (end - start)

    def wider(self, after: int) -> MemoryObject:
        if not self._movable or self.nbytes > _LARGEST_MOVED:
            return self
        block = shared_memory.private(self.nbytes, max(after, MARGIN))
        block.array[:] = self._block.array
        return host_buffer(self.handle.context, block, movable=True)


class DeviceBuffer(MemoryObject):
    """A sub-buffer in the middle of a larger one, so that a near miss lands in no other array."""

    def __init__(self, queue: Any, nbytes: int, padded: bool, after: int = 0) -> None:
        self.parts: dict[tuple[int, int], Any] = {}  # the sub-buffers of slices
        device, self._queue = queue.device, queue
        before = max(MARGIN, device.mem_base_addr_align // 8)
        after = max(after, MARGIN, min(nbytes // 16, MOST_REACH))
        if padded and before + nbytes + after <= device.max_mem_alloc_size:
            self.before, self.after = before, after
        self.whole = cl.Buffer(queue.context, _READ_WRITE, self.before + nbytes + self.after)
        self.nbytes = nbytes
        self.repaint(next(_paints))  # which also makes NVIDIA allocate, before the sub-buffer
        self.handle = self._sub_buffer(0, nbytes) if self.after else self.whole

    def __del__(self) -> None:
        self.drop_parts()
        self.handle = None

    def part(self, offset: int, nbytes: int) -> Any:
        if nbytes == self.nbytes:
            return self.handle
        if (offset, nbytes) not in self.parts:
            self.parts[offset, nbytes] = self._sub_buffer(offset, nbytes)
        return self.parts[offset, nbytes]

    def drop_parts(self) -> None:
        """The newest first: NVIDIA's driver can crash if a sub-buffer goes before a later one."""
        while self.parts:
            self.parts.popitem()

    def read(self, start: int, end: int) -> bytes:
        contents = np.empty(end - start, np.uint8)
        cl.enqueue_copy(self._queue, contents, self.whole, src_offset=self.before + start)
        return contents.tobytes()

    def write(self, start: int, contents: bytes) -> None:
        source = np.frombuffer(contents, np.uint8)
        # A blocking write may return before another queue can see it.
        cl.enqueue_copy(self._queue, self.whole, source, dst_offset=self.before + start).wait()

    def fill(self, start: int, end: int, byte: int) -> None:
        """Not by the driver's fill, which is a kernel, and on NVIDIA fails from 2 GiB on."""
        self.write(start, bytes((byte,)) * (end - start))

    def zero(self) -> None:
        """NVIDIA hangs on a fill of 2 GiB or more, so one piece is filled and then copied."""
        queue, whole, piece = self._queue, self.whole, min(self.nbytes, _LARGEST_FILL)
        start, end = self.before, self.before + self.nbytes
        cl.enqueue_fill_buffer(queue, whole, np.zeros(1, np.uint8), start, piece)
        for at in range(start + piece, end, piece):
            count = min(piece, end - at)
            cl.enqueue_copy(queue, whole, whole, byte_count=count, src_offset=start, dst_offset=at)

    def wider(self, after: int) -> MemoryObject:
        if not self.after or self.nbytes > _LARGEST_MOVED:
            return self
        moved = DeviceBuffer(self._queue, self.nbytes, True, after)
        cl.enqueue_copy(self._queue, moved.handle, self.handle, byte_count=self.nbytes).wait()
        return moved

    def _sub_buffer(self, offset: int, nbytes: int) -> Any:
        return self.whole.get_sub_region(self.before + offset, nbytes)


def host_buffer(
    context: Any, block: shared_memory.GuardedBlock, movable: bool = False
) -> MemoryObject:
    return HostMemory(cl.Buffer(context, _IN_PLACE, hostbuf=block.array), block, movable)


def new_image(
    context: Any, layout: tuple[int, int], size: tuple[int, ...], nbytes: int, on_host: bool
) -> MemoryObject:
    image_format = cl.ImageFormat(*layout)
    if not on_host:
        return MemoryObject(cl.create_image(context, _READ_WRITE, image_format, size), nbytes)
    block = shared_memory.private(nbytes)
    handle = cl.create_image(context, _IN_PLACE, image_format, size, hostbuf=block.array)
    return HostMemory(handle, block)


class Segment:
    """Memory shared with the parent, which NumPy arrays pass through."""

    def __init__(self, queue: Any, memory: np.ndarray, on_host: bool, is_gpu: bool) -> None:
        self._queue, self._memory, self._on_host, self._is_gpu = queue, memory, on_host, is_gpu
        self.current: MemoryObject | None = None
        self._mapping: Any = None
        if is_gpu:  # a mapped buffer is page-locked, which makes copies ten times faster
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

    def buffer(self, nbytes: int, after: int = 0) -> MemoryObject:
        """What a kernel gets: this very memory on a CPU, and a twin on the device elsewhere."""
        if self.current is None or self.current.nbytes != nbytes:
            self.current = None
            if self._on_host:
                block = shared_memory.block_in(self._memory, nbytes)
                self.current = host_buffer(self._queue.context, block)
            else:
                self.current = DeviceBuffer(self._queue, nbytes, padded=self._is_gpu)
        if self._on_host:
            self.current.paint = 0  # a transfer of another size may have covered the margins
        elif after > self.current.after:
            self.current = self.current.wider(after)
        return self.current
