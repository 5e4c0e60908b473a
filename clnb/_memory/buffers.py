"""A buffer on a device, and copies to, from and between strided views of buffers."""

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .._worker.messages import NewBuffer
from .allocation import Allocation
from .rectangles import Layout, dense, rectangle
from .transfers import Job

_NAME = "array"
_NOWHERE = np.empty(1, np.uint8)


class Storage(Allocation):
    noun = "DeviceArray"

    def allocate(self, job: Job, identifier: int, zeroed: bool) -> None:
        job.worker.call(NewBuffer(identifier, self.nbytes, zeroed))

    def upload(self, job: Job, identifier: int, contents: np.ndarray) -> None:
        job.write(identifier, contents, _NAME)

    def download(self, job: Job, identifier: int) -> np.ndarray:
        contents = np.empty(self.nbytes, np.uint8)
        job.read(identifier, contents, _NAME)
        return contents


@dataclass(frozen=True)
class View:
    """Elements of a storage. None of the copies is for an empty one."""

    storage: Storage
    shape: tuple[int, ...]
    dtype: np.dtype
    layout: Layout
    nbytes: int

    @staticmethod
    def fresh(shape: tuple[int, ...], dtype: np.dtype, nbytes: int) -> "View":
        return View(Storage(nbytes), shape, dtype, dense(shape, dtype.itemsize), nbytes)

    @cached_property
    def ghost(self) -> np.ndarray:
        """NumPy works out slices and overlaps on this. No memory is behind it: never read it."""
        origin = {"data": (_NOWHERE.ctypes.data + self.layout.offset, False), "version": 3}
        interface = {**origin, "shape": (1,), "typestr": f"|V{self.dtype.itemsize}"}
        first = np.asarray(SimpleNamespace(__array_interface__=interface))
        return as_strided(first, self.shape, self.layout.strides)

    @cached_property
    def contiguous(self) -> bool:
        return self.ghost.flags.c_contiguous

    @cached_property
    def element_shapes(self) -> dict[int, tuple[Any, tuple[int, ...]]]:
        """Kept for launches: this view's shape in each parameter type that it was passed as."""
        return {}

    def like(self, ghost: np.ndarray) -> "View":
        """The view of the elements in a slice of `ghost`."""
        layout = Layout(ghost.__array_interface__["data"][0] - _NOWHERE.ctypes.data, ghost.strides)
        return View(self.storage, ghost.shape, self.dtype, layout, ghost.nbytes)

    def read(self, job: Job) -> np.ndarray:
        where = self._host_transfer("src_offset")
        if where is None:
            return self._read_span(job)[2].copy()
        out = np.empty(self.shape, self.dtype)
        job.read(self.storage.on(job), out, _NAME, **where)
        return out

    def write(self, job: Job, data: np.ndarray) -> None:
        where = self._host_transfer("dst_offset")
        if where is None:
            start, span, elements = self._read_span(job)
            elements[...] = data
            data, where = span, {"dst_offset": start}
        job.write(self.as_target(job), data, _NAME, **where)

    def copy_from(self, job: Job, source: "View") -> None:
        if source.storage is self.storage:  # OpenCL refuses a copy that might overlap
            between = View.fresh(self.shape, self.dtype, self.nbytes)
            between.copy_from(job, source)
            source = between
        found = rectangle(self.shape, self.dtype.itemsize, src=source.layout, dst=self.layout)
        if found is None:
            return self.write(job, source.read(job))
        region, where = found
        where["region"] = region
        if len(region) == 1:
            offsets = {"src_offset": source.layout.offset, "dst_offset": self.layout.offset}
            where = {"byte_count": self.nbytes, **offsets}
        origin = source.storage.on(job)
        job.copy(self.as_target(job), origin, _NAME, self.nbytes, **where)

    def as_target(self, job: Job) -> int:
        return self.storage.on(job, overwrite=self.nbytes == self.storage.nbytes)

    def _host_transfer(self, offset_keyword: str) -> dict[str, Any] | None:
        host = dense(self.shape, self.dtype.itemsize)
        found = rectangle(self.shape, self.dtype.itemsize, buffer=self.layout, host=host)
        if found is None:
            return None
        region, where = found
        return {**where, "region": region} if region[1:] else {offset_keyword: self.layout.offset}

    def _read_span(self, job: Job) -> tuple[int, np.ndarray, np.ndarray]:
        """Where the bytes that hold this view start, those bytes, and the view of them."""
        offset, strides = self.layout.offset, self.layout.strides
        reaches = [stride * (n - 1) for stride, n in zip(strides, self.shape, strict=True)]
        start = offset + sum(reach for reach in reaches if reach < 0)
        span = np.empty(sum(map(abs, reaches)) + self.dtype.itemsize, np.uint8)
        job.read(self.storage.on(job), span, _NAME, src_offset=start)
        return start, span, np.ndarray(self.shape, self.dtype, span.data, offset - start, strides)
