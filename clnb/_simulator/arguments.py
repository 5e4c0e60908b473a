"""Gives a kernel's parameters their values and their regions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._clang import ir
from .._clang.ir_types import PointerType, Type
from .builtins.image import SimulatedImage
from .pages import PagedBytes
from .program import DecodedProgram
from .regions import Region
from .values import Array, Value, components, scalar_type


def bind(
    program: DecodedProgram,
    kernel: ir.KernelFunction,
    arguments: Sequence[Any],
    variables: dict[str, Array],
) -> tuple[list[Region], list[Value]]:
    """The launch's own regions, and what its registers start with."""
    regions, values = [replace(region) for region in program.layout.regions], list(program.values)
    given = zip(kernel.function.parameters, program.parameters, arguments, strict=True)
    for region, (parameter, register, argument) in zip(regions[1:], given, strict=False):
        values[register] = np.int64(region.address)
        if isinstance(argument, SimulatedImage):
            region.space, region.image, region.data = "image", argument, np.zeros(0, np.uint8)
        elif parameter.by_value:
            region.data = _bytes(argument)[: region.size]
        elif not isinstance(parameter.type, PointerType):
            values[register] = _value(argument, parameter.type)
        elif region.space == "local":
            region.size = int(argument)
        elif isinstance(argument, PagedBytes):
            region.pages, region.size = argument, argument.size
            region.storage = next(one.number for one in regions if one.pages is argument)
        else:
            region.data = _bytes(b"" if argument is None else argument)
            region.size = len(region.data)
            region.read_only |= not region.data.flags.writeable
            if argument is None:
                values[register] = np.int64(0)
    for region in regions[len(arguments) + 1 :]:
        if region.data is not None and not region.read_only:
            key = f"{region.name} {region.location}"
            region.data = variables.setdefault(key, region.data.copy())
    _find_overlaps([r for r in regions[1 : len(arguments) + 1] if r.space in _SHARED and r.size])
    return regions, values


_SHARED = ("global", "constant")


def _bytes(argument: Any) -> Array:
    if isinstance(argument, np.ndarray):
        if not argument.flags.c_contiguous:
            raise ValueError("the simulator needs arrays without gaps")
        return np.ndarray(argument.nbytes, np.uint8, argument)
    return np.frombuffer(argument.tobytes() if isinstance(argument, np.generic) else argument, "u1")


def _value(argument: Any, of: Type) -> Value:
    kind, count = scalar_type(of), components(of)
    if type(argument) in (int, float, bool):
        return np.array(argument).astype(kind)[()]
    found = np.frombuffer(_bytes(argument), kind, count or 1)
    return found[:, None].copy() if count else found[0]


def _find_overlaps(regions: list[Region]) -> None:
    starts = {r: r.data.__array_interface__["data"][0] for r in regions if r.data is not None}
    first, end = None, 0
    for region in sorted(starts, key=starts.__getitem__):
        if first is None or starts[region] >= end:
            first = region
        region.storage, region.start = first.number, starts[region] - starts[first]
        end = max(end, starts[region] + region.size)
