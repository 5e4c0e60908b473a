"""A buffer on a device, and copies to, from and between strided views of buffers."""

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .._worker.messages import CopyEnd, Fill, NewBuffer
from .allocation import Allocation
from .rectangles import BufferLayout, dense, rectangle
from .transfers import Job

_LARGEST_FILLED = 1 << 30  # NVIDIA hangs on a fill of 2 GiB
_PATTERN_BYTES = (1, 2, 4, 8, 16, 32, 64, 128)
_NOWHERE = np.empty(1, np.uint8)


class BufferStorage(Allocation):
    noun, plain_noun = "DeviceArray", "array"

    def allocate(self, job: Job, identifier: int, zeroed: bool) -> None:
        job.worker.call(NewBuffer(identifier, self.nbytes, zeroed))

    def upload(self, job: Job, identifier: int, contents: np.ndarray) -> None:
        job.write(CopyEnd(identifier), contents, self.label)

    def download(self, job: Job, identifier: int) -> np.ndarray:
        contents = np.empty(self.nbytes, np.uint8)
        job.read(CopyEnd(identifier), contents, self.label)
        return contents


@dataclass(frozen=True)
class View:
    """Elements of a storage. None of the copies is for an empty one."""

    storage: BufferStorage
    shape: tuple[int, ...]
    dtype: np.dtype
    layout: BufferLayout
    nbytes: int

    @staticmethod
    def fresh(shape: tuple[int, ...], dtype: np.dtype, nbytes: int) -> "View":
        return View(BufferStorage(nbytes), shape, dtype, dense(shape, dtype.itemsize), nbytes)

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
        layout = BufferLayout(
            ghost.__array_interface__["data"][0] - _NOWHERE.ctypes.data, ghost.strides
        )
        return View(self.storage, ghost.shape, self.dtype, layout, ghost.nbytes)

    def read(self, job: Job) -> np.ndarray:
        found = rectangle(self.shape, self.dtype.itemsize, self._dense, self.layout)
        if found is None:
            _, _, elements = self._read_span(job)
            return elements.copy()
        out = np.empty(self.shape, self.dtype)
        source = CopyEnd(self.storage.on(job), self.layout.offset, found.source_pitches)
        job.read(source, out, self.storage.label, found.region)
        return out

    def write(self, job: Job, data: np.ndarray) -> None:
        offset, label = self.layout.offset, self.storage.label
        if job.queued and self._can_fill(data):
            pattern = data.flat[:1].tobytes()
            job.fill(Fill(self.as_target(job), pattern, offset, self.nbytes), label)
        elif found := rectangle(self.shape, self.dtype.itemsize, self.layout, self._dense):
            target = CopyEnd(self.as_target(job), offset, found.target_pitches)
            job.write(target, data, label, found.region)
        else:
            start, span, elements = self._read_span(job)
            elements[...] = data
            job.write(CopyEnd(self.as_target(job), start), span, label)

    def copy_from(self, job: Job, source: "View") -> None:
        if source.storage is self.storage:  # OpenCL refuses a copy that might overlap
            between = self.stand_in()
            between.copy_from(job, source)
            source = between
        found = rectangle(self.shape, self.dtype.itemsize, self.layout, source.layout)
        if found is None:
            return self.write(job, source.read(job))
        origin = CopyEnd(source.storage.on(job), source.layout.offset, found.source_pitches)
        target = CopyEnd(self.as_target(job), self.layout.offset, found.target_pitches)
        job.copy(target, origin, self.storage.label, self.nbytes, found.region)

    def as_target(self, job: Job) -> int:
        return self.storage.on(job, overwrite=self.nbytes == self.storage.nbytes)

    def stand_in(self) -> "View":
        """A new, dense array like this view, which a profile calls by the same name."""
        view = View.fresh(self.shape, self.dtype, self.nbytes)
        view.storage.label = self.storage.label
        return view

    def _can_fill(self, data: np.ndarray) -> bool:
        itemsize = self.dtype.itemsize
        aligned = itemsize in _PATTERN_BYTES and not self.layout.offset % itemsize
        one_value = data.size == 1 or not any(data.strides)
        return aligned and one_value and self.contiguous and self.storage.nbytes <= _LARGEST_FILLED

    @property
    def _dense(self) -> BufferLayout:
        return dense(self.shape, self.dtype.itemsize)

    def _read_span(self, job: Job) -> tuple[int, np.ndarray, np.ndarray]:
        """Where the bytes that hold this view start, those bytes, and the view of them."""
        offset, strides = self.layout.offset, self.layout.strides
        reaches = [stride * (n - 1) for stride, n in zip(strides, self.shape, strict=True)]
        start = offset + sum(reach for reach in reaches if reach < 0)
        span = np.empty(sum(map(abs, reaches)) + self.dtype.itemsize, np.uint8)
        job.read(CopyEnd(self.storage.on(job), start), span, self.storage.label)
        return start, span, np.ndarray(self.shape, self.dtype, span.data, offset - start, strides)
