"""Put a `Copy` or a `Fill` into the arguments that PyOpenCL takes."""

import itertools
import operator
from typing import Any

import numpy as np
import pyopencl as cl

from .. import messages as m
from .memory import DeviceBuffer


class Copier:
    def __init__(self, objects: dict[int, Any], is_pocl: bool) -> None:
        self._objects, self._is_pocl = objects, is_pocl

    def fill(self, queue: Any, fill: m.Fill) -> Any:
        buffer, offset = self._memory(m.CopyEnd(fill.target, fill.offset))
        pattern = np.frombuffer(fill.pattern, np.uint8)
        return cl.enqueue_fill_buffer(queue, buffer, pattern, offset, fill.nbytes)

    def copy(self, queue: Any, copy: m.Copy, is_blocking: bool) -> Any:
        target, target_offset = self._memory(copy.target)
        source, source_offset = self._memory(copy.source)
        to_host, from_host = isinstance(target, np.ndarray), isinstance(source, np.ndarray)
        on_device = not (to_host or from_host)
        where: dict[str, Any] = {} if on_device else {"is_blocking": is_blocking}
        if copy.target.origin and copy.source.origin:
            where |= {"dest_origin": copy.target.origin, "src_origin": copy.source.origin}
            where["region"] = copy.region
        elif origin := copy.target.origin or copy.source.origin:
            where |= {"origin": origin, "region": copy.region}
            if on_device:
                where["offset"] = source_offset if copy.target.origin else target_offset
        elif len(copy.region) > 1:
            dense = tuple(itertools.accumulate(copy.region[:-1], operator.mul))
            host_names = ("host", "buffer") if to_host else ("buffer", "host")
            target_name, source_name = ("dst", "src") if on_device else host_names
            where |= _rectangle(target_name, target_offset, copy.target.pitches or dense)
            where |= _rectangle(source_name, source_offset, copy.source.pitches or dense)
            where["region"] = copy.region
        elif on_device:
            where |= {"dst_offset": target_offset, "src_offset": source_offset}
            where["byte_count"] = copy.region[0]
        else:
            where |= {"src_offset": source_offset} if to_host else {"dst_offset": target_offset}
        return cl.enqueue_copy(queue, target, source, **where)

    def _memory(self, end: m.CopyEnd) -> tuple[Any, int]:
        """What PyOpenCL is given, and the offset in that."""
        if isinstance(end.memory, m.Staged):
            return self._objects[end.memory.segment].bytes(end.memory.nbytes), end.offset
        found = self._objects[end.memory]
        if self._is_pocl and isinstance(found, DeviceBuffer):
            # PoCL 3 crashes on a sub-buffer that is copied with an image, or as a rectangle.
            return found.whole, found.before + end.offset
        return found.handle, end.offset


def _rectangle(name: str, offset: int, pitches: m.Size) -> dict[str, m.Size]:
    origin: list[int] = []
    for pitch in reversed(pitches):
        steps, offset = divmod(offset, pitch)
        origin.insert(0, steps)
    return {f"{name}_origin": (offset, *origin), f"{name}_pitches": pitches}
