"""Turn a launch's arguments into OpenCL's objects, once for all the launches of a loop."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyopencl as cl

from .. import margins
from .. import messages as m
from ..templates import Template
from .memory import DeviceBuffer, Segment
from .pocl_sizes import CompiledSizes

_MOST_KEPT, _MOST_PARTS = 256, 64
_local_memory = functools.lru_cache(256)(cl.LocalMemory)  # one object, so that it is set once
# The public `set_arg` takes 20 µs to see that it was given bytes, and this one 0.15 µs in all.
_set_scalar = getattr(cl.Kernel, "_set_arg_buf", cl.Kernel.set_arg)
_UNSET = object()


class DriverKernel:
    """A kernel of the driver, and what its arguments are at present."""

    def __init__(self, handle: Any, is_pocl: bool) -> None:
        self.handle = handle
        self.arguments: list[Any] = [_UNSET] * handle.num_args
        self.compiled_sizes = CompiledSizes() if is_pocl else None


@dataclass(slots=True)
class BoundLaunch:
    """A `KernelLaunch`, in the driver's own objects."""

    launch: m.KernelLaunch
    kernel: DriverKernel
    offset: m.Size | None  # None for zeros, which the driver takes more slowly
    objects: list[tuple[int, Any]]  # each argument that is no scalar, with its place
    scalar_places: list[int]
    watches: list[margins.WatchedBytes]
    saved: list[bytes] | None  # what they hold, if that is the same before each launch
    may_skip_watches: bool  # looking costs a transfer, and a stray write will stay until then
    staged: list[tuple[Segment, margins.Padded]]  # whose buffers come and go
    downloads: list[m.Staged]

    def enqueue(self, queue: Any, scalars: Sequence[bytes], timed: bool) -> Any:
        launch, kernel = self.launch, self.kernel
        handle, arguments = kernel.handle, kernel.arguments
        for place, value in self.objects:
            if arguments[place] is not value:
                handle.set_arg(place, value)
                arguments[place] = value
        for number, place in enumerate(self.scalar_places):
            if arguments[place] != (scalar := scalars[number]):
                _set_scalar(handle, place, scalar)
                arguments[place] = scalar
        local_size = launch.local_size
        if launch.any_local_size and kernel.compiled_sizes:
            local_size = kernel.compiled_sizes.choose(launch, timed)
        return cl.enqueue_nd_range_kernel(
            queue, handle, launch.global_size, local_size, self.offset
        )


class Binder:
    def __init__(self, context: Any, objects: dict[int, Any], on_host: bool) -> None:
        self._context, self._objects, self._on_host = context, objects, on_host
        self.kept: dict[Template, BoundLaunch] = {}
        self._kernels_in_use: set[DriverKernel] = set()

    def clear(self) -> None:
        """Let go of all objects, the sub-buffers before their buffers."""
        for kernel in self._kernels_in_use:
            kernel.arguments = [_UNSET] * len(kernel.arguments)
        for bound in self.kept.values():
            bound.objects.clear()
        self.kept.clear()
        self._kernels_in_use.clear()

    def bind(self, template: Template) -> BoundLaunch:
        bound = self.kept.get(template)
        if bound and not bound.staged:
            return bound
        if bound and all(segment.current is array for segment, array in bound.staged):
            for _, array in bound.staged if self._on_host else ():
                array.repaint(array.paint)  # a transfer of another size may have covered them
            return bound
        del bound  # a sub-buffer must go before its buffer
        bound = self._bind_anew(template.work)
        self.kept[template] = bound
        return bound

    def _bind_anew(self, launch: m.KernelLaunch) -> BoundLaunch:
        staged = [argument for argument in launch.arguments if isinstance(argument, m.Staged)]
        if staged or len(self.kept) >= _MOST_KEPT or any(b.staged for b in self.kept.values()):
            self.clear()  # so that a segment's old buffer is not kept
        uses = self._uses(launch)
        for use in uses:
            if isinstance(use.array, DeviceBuffer) and len(use.array.parts) > _MOST_PARTS:
                self.clear()
                use.array.drop_parts()
        parts = {use.argument: use.array.part(use.offset, use.nbytes) for use in uses}
        objects: dict[int, Any] = {}
        for place, argument in enumerate(launch.arguments):
            if not isinstance(argument, m.Scalar):
                objects[place] = parts[place] if place in parts else self._object(argument, objects)
        paints = [use.array.paint for use in uses]
        margins.paint_apart(uses)
        if any(paint not in (0, use.array.paint) for paint, use in zip(paints, uses, strict=True)):
            self.kept.clear()  # they expect the old paint
        watches = margins.watches_for(uses)
        # What lies beside a slice is the learner's data, so it is always watched.
        is_sliced = any(watch.expected is None for watch in watches)
        segments = [self._objects[argument.segment] for argument in staged]
        kernel = self._objects[launch.program][launch.name]
        self._kernels_in_use.add(kernel)
        return BoundLaunch(
            launch,
            kernel,
            launch.global_offset if any(launch.global_offset) else None,
            list(objects.items()),
            scalar_places=[at for at in range(len(launch.arguments)) if at not in objects],
            watches=watches,
            saved=None if is_sliced else margins.save(watches),
            may_skip_watches=bool(watches) and not (self._on_host or is_sliced),
            staged=[(segment, segment.current) for segment in segments],
            downloads=[] if self._on_host else [one for one in staged if one.written_itemsize],
        )

    def _uses(self, launch: m.KernelLaunch) -> list[margins.ArrayUse]:
        """The memory arguments. Margins that this launch could jump are widened first."""
        reaches: dict[int, int] = {}
        for place, argument in enumerate(launch.arguments):
            if isinstance(argument, m.InMemory | m.Staged) and argument.written_itemsize:
                sizes = argument.nbytes, argument.written_itemsize, launch.global_size
                reach = reaches[place] = margins.reach(*sizes, launch.global_offset[0])
                if isinstance(argument, m.InMemory):
                    array = self._objects[argument.identifier]
                    after = argument.offset + argument.nbytes + reach - array.nbytes
                    if after > array.after:
                        self._objects[argument.identifier] = wider = array.wider(after)
                        if wider is not array:
                            self.clear()
        uses = []
        for place, argument in enumerate(launch.arguments):
            reach = reaches.get(place, 0)
            if isinstance(argument, m.InMemory):
                array, offset = self._objects[argument.identifier], argument.offset
            elif isinstance(argument, m.Staged):
                array, offset = self._objects[argument.segment].buffer(argument.nbytes, reach), 0
            else:
                continue
            if self._on_host and argument.nbytes == array.nbytes:  # where looking costs little
                reach = array.after
            uses.append(margins.ArrayUse(place, array, offset, argument.nbytes, reach))
        return uses

    def _object(self, argument: m.KernelArgument, earlier: dict[int, Any]) -> Any:
        if isinstance(argument, m.NullPointer):
            return None
        if isinstance(argument, m.LocalBytes):
            return _local_memory(argument.nbytes)
        if isinstance(argument, m.SameAs):
            return earlier[argument.place]
        return cl.Sampler(self._context, *argument)
