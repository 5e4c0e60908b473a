"""A launch's arrays as stores, and who last wrote each element, in whichever work-group."""

import math

import numpy as np

from .._clang.debug_info import DebugType
from .._launch.saved import SavedLaunch
from .._simulator.builtins.image import SimulatedImage
from .._simulator.elements import without_arrays
from .._simulator.events import Access, Observer, Setting
from .._simulator.regions import Region
from .._simulator.values import Array, Value, spread
from .c_values import pointed_to
from .stores import Chosen, Store, Window

MOST_SHOWN = 1 << 16  # elements of one array
MOST_SHOWN_BYTES = 1 << 20


def store_of(region: Region, saved: SavedLaunch) -> Store:
    initial = saved.inputs[region.argument] if region.argument is not None else region.data
    if isinstance(initial, SimulatedImage):
        return _image_store(region.name, initial)
    inside, row = pointed_to(region)
    element, shape = without_arrays(inside)
    if row:
        count, given = region.size // inside.size, saved.shapes[region.argument or 0]
        shape = (*(given if given and math.prod(given) == count else (count,)), *shape)
    if region.data is None:
        initial = None
    elif isinstance(initial, np.ndarray):
        initial = np.ndarray(initial.nbytes, np.uint8, initial)
    else:
        initial = region.data  # a struct that was passed by value
    if initial is not None and region.argument is None:
        initial = initial.copy()  # the run changes a program's own variable in place
    return Store(region.name, region.space, element, shape, region.size, initial)


def _image_store(name: str, image: SimulatedImage) -> Store:
    dtype, words = image.format.dtype, image.format.words
    kind = {"f": "float", "i": "signed", "u": "unsigned"}[dtype.kind]
    pixel = DebugType(kind, size=dtype.itemsize)
    if words > 1:
        pixel = DebugType("vector", size=image.format.size, target=pixel, count=words)
    return Store(name, "image", pixel, image.size[::-1], len(image.data), image.data)


def window_around(store: Store, byte: int) -> Window | None:
    """None if all of the array can be shown."""
    room = max(min(MOST_SHOWN, MOST_SHOWN_BYTES // (store.type.size or 1)), 1)
    if store.space == "private" or store.count <= room:
        return None
    width = store.shape[-1] if len(store.shape) > 1 else store.count
    height = store.count // width
    columns = min(width, room // min(height, math.isqrt(room)))

    def start(at: int, length: int, whole: int) -> int:
        return max(0, min(at - at % max(length // 4, 1), whole - length))

    rows, (row, column) = min(room // columns, height), divmod(byte // store.type.size, width)
    return Window(width, start(row, rows, height), start(column, columns, width), rows, columns)


def as_bytes(value: Value) -> Array:
    """A row of bytes for each lane, or one row if they share the value."""
    rows = value.T if value.ndim == 2 else np.reshape(value, (-1, 1))
    return np.ascontiguousarray(rows).view(np.uint8)


def writing(event: Access) -> Array:
    """Which lanes wrote. An atomic that only compared, and left the value alone, did not."""
    if event.operation in ("min", "max", "umin", "umax", "cmpxchg", "load"):
        return np.asarray(event.old != event.values)
    return np.full(event.lanes.count, event.kind != "read")


class FirstTouches(Observer):
    """The element of each array at which its window should be: writes matter more than reads."""

    def __init__(self) -> None:
        self.offsets: dict[int, tuple[bool, int]] = {}  # by the number of the storage

    def access(self, event: Access) -> None:
        found = (event.kind == "read", int(event.offsets.min()))
        if found[0] < self.offsets.setdefault(event.region.storage, found)[0]:
            self.offsets[event.region.storage] = found


class FinalArray:
    """One array, as the launch left it. A local one has a copy for each chosen group."""

    def __init__(self, store: Store, region: Region, chosen: Chosen) -> None:
        self.store, self.chosen = store, chosen
        copies = store.copies(chosen)
        self.items = np.zeros((copies, store.count), np.int64)
        self.lines = np.zeros((copies, store.count), np.int32)  # 0 if it was never written
        data = region.image.data if region.image else region.data
        self.data = np.zeros((copies, store.size), np.uint8) if data is None else data[None]

    def note(self, event: Access) -> None:
        store, items = self.store, event.lanes.items
        rows = self.chosen.rows_of(items) if store.space == "local" else np.zeros_like(items)
        wrote = writing(event) & (rows >= 0)
        copies, offsets = store.copy_of(rows[wrote], self.chosen)[:, None], event.offsets[wrote]
        size = store.type.size
        ends = np.minimum(np.arange(0, event.size + size - 1, size), event.size - 1)
        elements = ((offsets[:, None] + ends) // size).clip(max=store.count - 1)
        self.items[copies, elements] = items[wrote, None]
        self.lines[copies, elements] = event.site.line
        if store.space == "local":
            data = as_bytes(spread(event.values, len(items)))[wrote]
            self.data[copies, offsets[:, None] + np.arange(event.size)] = data


class LastWrites(Observer):
    def __init__(self, saved: SavedLaunch, chosen: Chosen) -> None:
        self.arrays: dict[str, FinalArray] = {}
        self._saved, self._chosen = saved, chosen
        self._by_storage: dict[int, list[FinalArray]] = {}

    def start(self, setting: Setting) -> None:
        for region in setting.regions:
            if region.name and region.space != "private":
                written = FinalArray(store_of(region, self._saved), region, self._chosen)
                self.arrays.setdefault(region.name, written)
                if written.store.count:
                    self._by_storage.setdefault(region.storage, []).append(written)

    def access(self, event: Access) -> None:
        if event.kind != "read":
            for written in self._by_storage.get(event.region.storage, ()):
                written.note(event)
