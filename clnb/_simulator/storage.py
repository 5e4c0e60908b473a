"""The bytes of one region during one batch, with a shadow that marks those that are unset."""

from typing import Any

import numpy as np

from .lanes import Batch, Lanes
from .pages import PagedBytes
from .regions import Region, data_bytes
from .values import SET, UNSIGNED, Array, Value, compact

_FEW = 4  # components. More are quicker to move as rows than through an index for each


class Bytes:
    """An array of bytes, read and written as any type at any offsets."""

    def __init__(self, data: Array) -> None:
        self.data = data
        self._views: dict[tuple[Any, int], Array] = {}

    def read(self, at: Value, kind: Any, count: int, aligned: bool) -> Value:
        if type(at) is int:
            view = self.by_byte(kind, count)
            return view[:, at : at + 1].copy() if count else view[at]
        if not aligned or count > _FEW:
            return self.by_byte(kind, count).T[at].T
        return self._whole(kind).take(self._elements(at, kind, count))

    def write(self, at: Value, value: Value, aligned: bool) -> None:
        """Of several writes to one place, the last stays."""
        kind, count = value.dtype.type, len(value) if value.ndim == 2 else 0
        if type(at) is int:
            self.by_byte(kind, count)[..., at] = value[..., -1] if value.ndim else value
        elif aligned and count <= _FEW:
            self._whole(kind)[self._elements(at, kind, count)] = value
        else:
            self.by_byte(kind, count).T[at] = value.T

    def _elements(self, at: Array, kind: Any, count: int) -> Array:
        first = at >> (self._whole(kind).itemsize.bit_length() - 1)
        return first + np.arange(count)[:, None] if count else first

    def _whole(self, kind: Any) -> Array:
        if (kind, -1) not in self._views:
            length = len(self.data) // np.dtype(kind).itemsize
            self._views[kind, -1] = np.ndarray(length, kind, self.data)
        return self._views[kind, -1]

    def by_byte(self, kind: Any, count: int) -> Array:
        """A view whose last index is an offset in bytes."""
        view = self._views.get((kind, count))
        if view is None:
            size = np.dtype(kind).itemsize
            places = len(self.data) - size * (count or 1) + 1
            view = np.ndarray((count or 1, places), kind, self.data, strides=(size, 1))
            view = self._views[kind, count] = view if count else view[0]
        return view


class RegionStorage:
    """A local region has a copy for each group of the batch, and a private one for each lane."""

    def __init__(self, region: Region, batch: Batch, follows_unset: bool) -> None:
        self.region = region
        self.stride = 0
        self.shadow: Bytes | None = None  # only local and private memory can be unset
        self.all_set = True
        self._reads_left = 0  # until it is worth looking whether all is set by now
        copies = {"local": len(batch.groups), "private": batch.size}.get(region.space)
        self.bytes: Bytes | PagedBytes
        if copies is None:
            self.bytes = bytes_of(region)
            return
        self.stride = stride_of(region)
        data = np.zeros((copies, self.stride), np.uint8)
        if region.data is not None:
            data[:, : region.size] = region.data
        self.bytes = Bytes(data.ravel())
        if follows_unset:
            shadow = np.zeros_like(data)
            if region.space == "local":
                pattern = data_bytes(region.type) if region.type and region.type.size else [True]
                shadow[:, : region.size] = np.resize(pattern, region.size) * np.uint8(region.origin)
                self.all_set = False
            self.shadow = Bytes(shadow.ravel())

    def place(self, lanes: Lanes, offsets: Value) -> Value:
        """Where in `bytes` each lane's offset is: an int if that is the same for all."""
        if not self.stride:
            return offsets
        copies = lanes.slots if self.region.space == "local" else lanes.index
        if copies[0] == copies[-1]:
            return offsets + int(copies[0]) * self.stride
        return offsets + copies * self.stride

    def origins(self, at: Value, kind: Any, count: int, aligned: bool) -> Value | None:
        """Of the value that `bytes.read` gives. None if all of it is set."""
        if self.all_set or self.shadow is None:
            return None
        size = np.dtype(kind).itemsize
        marks = self.shadow.read(at, UNSIGNED[size], count, aligned)
        if np.count_nonzero(marks):
            if size == 1:
                return marks
            each = np.ascontiguousarray(marks)
            return compact(each.view(np.uint8).reshape(*each.shape, size).max(axis=-1))
        self._reads_left -= marks.size + 256
        if self._reads_left < 0:
            self._reads_left = len(self.shadow.data) // 16
            self.all_set = not np.count_nonzero(self.shadow.data)
        return None

    def mark(self, at: Value, value: Value, origin: Value | None, aligned: bool) -> None:
        """Records which parts of a value that was just written are unset."""
        if self.shadow is None or (origin is None and self.all_set):
            return
        kind = UNSIGNED[value.dtype.itemsize]
        marks = kind(SET if origin is None else origin) * kind(np.iinfo(kind).max // 255)
        if value.ndim == 2:
            marks = np.broadcast_to(marks, (len(value), marks.shape[-1] if marks.ndim else 1))
        self.shadow.write(at, marks, aligned)
        self.all_set = False

    def forget(self, lanes: Lanes, offset: int, pattern: Array) -> None:
        """A private variable begins, with these origins for its bytes."""
        if self.shadow is not None:
            rows = self.shadow.data.reshape(-1, self.stride)
            rows[slice(None) if lanes.whole else lanes.index, offset : offset + len(pattern)] = (
                pattern
            )
            self.all_set = False


def bytes_of(region: Region) -> Bytes | PagedBytes:
    """Of a global or constant region."""
    if region.pages is not None:
        return region.pages
    assert region.data is not None
    return Bytes(region.data)


def stride_of(region: Region) -> int:
    """The bytes that one copy takes. Each starts where any scalar is aligned."""
    return max(-(-region.size // 8) * 8, 8)
