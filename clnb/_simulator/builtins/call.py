"""What a built-in function with effects is given."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._clang.mangling import ParameterType
from ..context import BatchContext
from ..events import Access, Barrier
from ..flow import Site
from ..regions import Region
from ..values import Array, Unsupported, Value, compact, join, pick, split, spread

_UNSIGNED = {"uchar": np.uint8, "ushort": np.uint16, "uint": np.uint32, "ulong": np.uint64}


@dataclass(frozen=True)
class Builtin:
    """`function(call, *arguments)` gives an array, an `Unset` or None.

    The arguments are arrays of their C types, with the running lanes on their last axis, or 1 there
    if they share the value. A pointer, an image, a sampler and an event are int64.

    `waits` is "group" or "sub-group" if those must all call it together. An argument that is unset
    is reported, unless the function `takes_unset` and so sees to `call.unset` itself.
    """

    function: Callable[..., Value]
    waits: str = ""
    takes_unset: bool = False
    synchronizes: bool = False  # it calls `call.barrier` itself
    polls: bool = False  # it reads what another work-item may be about to change


class Call:
    """One call, by all the lanes that are running."""

    def __init__(
        self,
        context: BatchContext,
        site: Site,
        name: str,
        parameters: Sequence[ParameterType],
        unset: list[Array | None],
    ) -> None:
        self.context, self.site, self.name, self.parameters = context, site, name, parameters
        self.unset = unset  # each argument's origins
        self.lanes, self.count = context.lanes, context.lanes.count
        self.result = site.instruction.type

    def load(
        self, pointer: Array, dtype: Any, count: int = 1, align: int = 0
    ) -> tuple[Array, Array | None]:
        """A scalar if `count` is 1, and its origins. By default it is aligned as one component."""
        dtype = np.dtype(dtype)
        stored = _as_stored(dtype)
        count, align = count if count > 1 else 0, align or dtype.itemsize
        found = self.context.memory.load(
            self.site, self.lanes, compact(pointer), stored, count, align
        )
        value, origin = split(found)
        return as_array(value).view(dtype), None if origin is None else as_array(origin)

    def store(
        self, pointer: Array, value: Array, origins: Array | None = None, align: int = 0
    ) -> None:
        stored = join(compact(value.view(_as_stored(value.dtype))), origins)
        self.context.memory.store(
            self.site, self.lanes, compact(pointer), stored, align or value.itemsize
        )

    def part(self, where: Array) -> "Call":
        """The same call, by the lanes in a mask."""
        part = copy.copy(self)
        part.lanes = self.lanes.where(where)
        part.count = part.lanes.count
        return part

    def string(self, pointer: Value) -> bytes:
        """The constant text that the first lane points to."""
        address = int(np.ravel(pointer)[0])
        region = self.context.launch.region_at(address)
        if region is None or region.data is None or address < region.address:
            raise Unsupported("a string that is not a constant")
        return region.data[address - region.address :].tobytes().partition(b"\0")[0]

    def images(self, handle: Array) -> list[tuple[Region, Array]]:
        """Each image that some lanes name, with a mask of those lanes."""
        found = []
        for address in np.unique(handle).tolist():
            region = self.context.launch.region_at(address)
            if region is None or region.image is None:
                raise Unsupported("an image that was not passed to the kernel")
            found.append((region, spread(handle == address, self.count)))
        return found

    def touch(
        self,
        region: Region,
        kind: str,
        offsets: Array,
        size: int,
        where: Value = np.True_,
        values: Array | None = None,
    ) -> None:
        """Tells the observers that the lanes in `where` read or wrote an image."""
        if kind == "write":
            self.context.launch.changes += 1
        if self.context.launch.watchers.access[region.space] and where.any():
            where = spread(where, self.count)
            lanes = self.lanes if where.all() else self.lanes.where(where)
            offsets = pick(offsets.astype(np.int64), where)
            values = None if values is None else pick(values, where)
            self.context.memory.tell(Access(self.site, lanes, kind, region, size, offsets, values))

    def fault(
        self, kind: str, where: Value = np.True_, region: Region | None = None, **facts: Any
    ) -> None:
        self.context.launch.fault(self.site, self.lanes, kind, where, region, **facts)

    def report_unset(self, origins: Array | None, use: str = "builtin") -> None:
        if origins is not None:
            self.context.launch.unset(self.site, self.lanes, use, origins)

    def barrier(self, scope: str, flags: int) -> None:
        missing = self.context.missing if scope != "work-item" else None
        launch = self.context.launch
        if missing:
            launch.note(
                self.site, self.lanes, "barrier-divergence", function=self.name, scope=scope
            )
        for watcher in launch.watchers.barrier:
            watcher(Barrier(self.site, self.lanes, scope, flags, missing))

    @property
    def printing(self) -> bool:
        """False once some output has had to be dropped."""
        return self.context.launch.room_to_print >= 0

    def print(self, texts: Sequence[str]) -> None:
        launch, data = self.context.launch, "".join(texts).encode(errors="replace")
        launch.printed.append(data[: max(launch.room_to_print, 0)].decode(errors="ignore"))
        launch.room_to_print -= len(data)
        launch.changes += 1


def to_arrays(parameters: Sequence[ParameterType]) -> Callable[[Sequence[Value]], list[Array]]:
    """Converts the engine's values to arrays of their C types."""
    unsigned = {
        position: _UNSIGNED[one.name]
        for position, one in enumerate(parameters)
        if one.name in _UNSIGNED and not one.pointer
    }

    def convert(values: Sequence[Value]) -> list[Array]:
        arrays = [as_array(value) for value in values]
        for position, kind in unsigned.items():
            arrays[position] = arrays[position].view(kind)
        return arrays

    return convert


def as_array(value: Value) -> Array:
    return value if value.ndim else value[None]


def _as_stored(dtype: np.dtype[Any]) -> Any:
    return np.dtype(f"i{dtype.itemsize}").type if dtype.kind in "iu" else dtype.type
