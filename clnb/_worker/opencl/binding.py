"""Turn a launch's arguments into OpenCL's objects, once for all the launches of a loop."""

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import pyopencl as cl

from .. import margins
from .. import messages as m
from .memory import DeviceBuffer, Segment

_MOST_KEPT, _MOST_PARTS = 256, 64
_local_memory = functools.lru_cache(256)(cl.LocalMemory)  # one object, so that it is set once


@dataclass(slots=True)
class Bound:
    """All of a launch but its scalars."""

    kernel: Any
    objects: list[tuple[int, Any]]  # each argument that is no scalar, with its place
    scalar_places: list[int]
    now_set: list[Any]  # what the kernel's arguments are at present
    watches: list[margins.Watch]
    saved: list[bytes] | None  # what they hold, if that is the same before each launch
    staged: list[tuple[Segment, margins.Padded]]  # whose buffers come and go
    kind: Hashable | None  # the kernel and its sizes, if `Budget` may skip the watches

    def set_arguments(self, scalars: Sequence[bytes]) -> None:
        kernel, now_set = self.kernel, self.now_set
        for place, value in self.objects:
            if now_set[place] is not value:
                kernel.set_arg(place, value)
                now_set[place] = value
        for number, place in enumerate(self.scalar_places):
            if now_set[place] != (scalar := scalars[number]):
                kernel._set_arg_buf(place, scalar)  # `set_arg` takes 20 µs to see that it is bytes
                now_set[place] = scalar


class Binder:
    def __init__(self, context: Any, objects: dict[int, Any], on_host: bool) -> None:
        self._context, self._objects, self._on_host = context, objects, on_host
        self.kept: dict[Hashable, Bound] = {}
        self._now_set: dict[tuple[int, str], list[Any]] = {}

    def clear(self) -> None:
        """Let go of all objects, the sub-buffers before their buffers."""
        for values in *self._now_set.values(), *(bound.objects for bound in self.kept.values()):
            values.clear()
        self.kept.clear()
        self._now_set.clear()

    def bind(self, request: m.RunKernel, key: Hashable) -> Bound:
        """Launches with one `key` differ only in their scalars."""
        bound = self.kept.get(key)
        if bound and not (bound.staged and any(s.current is not a for s, a in bound.staged)):
            for _, array in bound.staged if self._on_host else ():
                array.repaint(array.paint)  # a transfer of another size may have covered them
            return bound
        del bound  # a sub-buffer must go before its buffer
        segments = [self._objects[a.segment] for a in request.arguments if type(a) is m.Staged]
        if segments or len(self.kept) >= _MOST_KEPT or any(b.staged for b in self.kept.values()):
            self.clear()  # so that a segment's old buffer is not kept
        kernel = self._objects[request.program][request.name]
        uses = self._uses(request)
        for use in uses:
            if isinstance(use.array, DeviceBuffer) and len(use.array.parts) > _MOST_PARTS:
                self.clear()
                use.array.drop_parts()
        parts = {use.argument: use.array.part(use.offset, use.nbytes) for use in uses}
        values: list[Any] = []
        for place, argument in enumerate(request.arguments):
            values.append(parts[place] if place in parts else self._value(argument, values))
        paints = [use.array.paint for use in uses]
        margins.paint_apart(uses)
        if any(paint not in (0, use.array.paint) for paint, use in zip(paints, uses, strict=True)):
            self.kept.clear()
        watches = margins.watches_for(uses)
        # What lies beside a slice is the learner's data, so it is always watched.
        sliced = any(watch.expected is None for watch in watches)
        always = self._on_host or sliced or not watches
        scalars = [place for place, a in enumerate(request.arguments) if m.is_scalar(a)]
        bound = self.kept[key] = Bound(
            kernel,
            [(place, value) for place, value in enumerate(values) if place not in scalars],
            scalars,
            self._now_set.setdefault((request.program, request.name), [self] * len(values)),
            watches,
            None if sliced else margins.save(watches),
            [(segment, segment.current) for segment in segments],
            None if always else (request[1:6], *[use.nbytes for use in uses]),
        )
        return bound

    def _uses(self, request: m.RunKernel) -> list[margins.Use]:
        """The memory arguments. Margins that this launch could jump are widened first."""
        reaches: dict[int, int] = {}
        first = request.global_offset[0] if request.global_offset else 0
        for place, argument in enumerate(request.arguments):
            if isinstance(argument, m.InMemory | m.Staged) and argument.written_itemsize:
                sizes = argument.nbytes, argument.written_itemsize, request.global_size
                reach = reaches[place] = margins.reach(*sizes, first)
                if isinstance(argument, m.InMemory):
                    array = self._objects[argument.identifier]
                    after = argument.offset + argument.nbytes + reach - array.nbytes
                    if after > array.after:
                        self._objects[argument.identifier] = wider = array.wider(after)
                        if wider is not array:
                            self.clear()
        uses = []
        for place, argument in enumerate(request.arguments):
            reach = reaches.get(place, 0)
            if isinstance(argument, m.InMemory):
                array, offset = self._objects[argument.identifier], argument.offset
            elif isinstance(argument, m.Staged):
                array, offset = self._objects[argument.segment].buffer(argument.nbytes, reach), 0
            else:
                continue
            if self._on_host and argument.nbytes == array.nbytes:  # where looking costs little
                reach = array.after
            uses.append(margins.Use(place, array, offset, argument.nbytes, reach))
        return uses

    def _value(self, argument: m.KernelArgument, earlier: list[Any]) -> Any:
        if isinstance(argument, m.Value):
            return argument.packed
        if isinstance(argument, m.LocalBytes):
            return _local_memory(argument.nbytes)
        if isinstance(argument, m.SameAs):
            return earlier[argument.place]
        return cl.Sampler(self._context, *argument)
