"""A global size that does not suit the kernel, or the arrays."""

import math
from collections.abc import Iterator

import numpy as np

from ..._base.words import counted, listed, size_text
from ..._clang import ir
from ..._launch.launch import Launch
from ..._simulator import engine
from ..._simulator.events import Access, Observer
from ..._simulator.flow import Site
from ..._simulator.lanes import Grid
from ..._simulator.regions import Region
from ..._simulator.values import Array
from ..dataflow import builtin
from ..elements import Elements
from ..finding import Finding
from .run import Run

_IDS = ("get_global_id", "get_group_id", "get_local_id")
_SIZES = ("get_global_size", "get_local_size", "get_num_groups")
_FOR_ANY_SHAPE = ("get_global_linear_id", "get_local_linear_id", "get_work_dim")
_IN_A_GROUP = ("get_sub_group_id", "get_sub_group_local_id")


class Coverage(Observer):
    """Which elements of each array or image were written, by the parameter's place."""

    spaces = ("global", "image")

    def __init__(self) -> None:
        self._written: dict[int | None, Array] = {}

    def access(self, event: Access) -> None:
        region = event.region
        if event.kind != "read":
            each = _element_bytes(region)
            if region.argument not in self._written:
                self._written[region.argument] = np.zeros(_length(region) + 1, bool)
            for step in range(0, event.size, each):
                self._written[region.argument][(event.offsets + step) // each] = True

    def count(self, region: Region) -> int:
        return int(np.count_nonzero(self._written.get(region.argument, 0)))


def _element_bytes(region: Region) -> int:
    return int(region.image.format.size) if region.image else Elements(region).bytes


def _length(region: Region) -> int:
    return math.prod(region.image.size) if region.image else region.size // _element_bytes(region)


def unreversed_arguments(launch: Launch) -> list[int]:
    """The places of the arrays whose shape, rows first, is the global size."""
    size, local = launch.geometry.global_size, launch.geometry.local_size

    def fits(shape: tuple[int, ...]) -> bool:
        return all(0 <= g - n < step for g, n, step in zip(size, shape, local, strict=True))

    shapes = [(one.shape or ())[: len(size)] for one in launch.arguments]
    return [
        place
        for place, shape in enumerate(shapes)
        if len(shape) == len(size) and fits(shape) and not fits(shape[::-1])
    ]


def unsuited_shapes(run: Run, coverage: Coverage | None) -> Iterator[Finding]:
    """`coverage` is that of the run, if there are `unreversed_arguments`."""
    data = run.evidence.data
    asks = [site for site in data.sites if builtin(site) in _IDS]
    if not any(site.block in run.reached for site in asks):
        return
    fixed = all(_dimension(site) is not None for site in asks) and not data.calls(*_FOR_ANY_SHAPE)
    found = _unused(run, asks) or _absent(run, asks) if fixed else None
    if coverage and not found:
        found = _unreversed(run, asks, coverage)
    if found:
        yield found


def _dimension(site: Site) -> int | None:
    asked = site.instruction.operands[0]
    return int(asked.value) if isinstance(asked, ir.Number) else None


def _unused(run: Run, asks: list[Site]) -> Finding | None:
    grid, used = run.evidence.grid, set(map(_dimension, asks))
    sizes = grid.groups if run.evidence.data.calls(*_IN_A_GROUP) else grid.global_size
    unused = [d for d, size in enumerate(sizes) if size > 1 and d not in used]
    if not unused or len(sizes) == 1:
        return None
    times = math.prod(sizes[d] for d in unused)
    cure = f"Use get_global_id({unused[0]}) too, or leave that dimension out."
    if used == {0}:
        cure = (
            f"For one work-item for each element, use global_size={math.prod(grid.global_size)}. "
            f"Or use get_global_id({unused[0]}) too."
        )
    return run.warning(
        "launch-shape",
        run.first_case(next(site for site in asks if site.block in run.reached)),
        f"global_size is {size_text(grid.global_size)}, but the kernel never asks for its id in "
        f"dimension {listed(unused, 'or')}, so the same work is done {times:,} times",
        cure,
    )


def _absent(run: Run, asks: list[Site]) -> Finding | None:
    size = run.evidence.grid.global_size
    beyond = [s for s in asks if (_dimension(s) or 0) >= len(size) and s.block in run.reached]
    if not beyond or (run.evidence.data.calls(*_SIZES) and _writes_everything(run)):
        return None  # such as a kernel that makes one index from the ids of any launch
    site, dimension = beyond[0], _dimension(beyond[0]) or 0
    shapes = [one.shape for one in run.simulation.launch.arguments if one.written and one.shape]
    shape = next((one[::-1] for one in shapes if len(one) == dimension + 1), None)
    example = shape or f"({', '.join(['width', 'height', 'depth'][: dimension + 1])})"
    return run.warning(
        "launch-shape",
        run.first_case(site),
        f"{builtin(site)}({dimension}) is always 0, because global_size {size_text(size)} has only "
        f"{counted(len(size), 'dimension')}",
        f"Use global_size={example}." if dimension < 3 else "The dimensions are 0, 1 and 2.",
    )


def _writes_everything(run: Run) -> bool:
    """Of the arrays that it writes at all. What cannot be told counts as yes."""
    coverage = _coverage_of(run, run.evidence.grid) if run.evidence.complete else None
    return not coverage or all(
        coverage.count(region) in (0, _length(region))
        for region in run.evidence.regions
        if region.space in coverage.spaces
    )


def _unreversed(run: Run, asks: list[Site], coverage: Coverage) -> Finding | None:
    """A kernel may well take rows from dimension 0, so the other order is tried."""
    grid, launch = run.evidence.grid, run.simulation.launch
    outputs = [r for r in run.evidence.regions if r.space in coverage.spaces and coverage.count(r)]
    short = [r for r in outputs if coverage.count(r) < _length(r)]
    if not short or not run.evidence.complete:
        return None
    named = launch.arguments[unreversed_arguments(launch)[0]]
    shape = (named.shape or ())[: len(grid.global_size)]
    size, local = shape[::-1], grid.local_size[::-1]
    if shape != grid.global_size or not np.remainder(size, grid.local_size).any():
        local = grid.local_size
    size = tuple(-(-n // step) * step for n, step in zip(size, local, strict=True))
    other = _coverage_of(run, Grid(size, local, grid.offset))
    region = next((one for one in short if other and other.count(one) > coverage.count(one)), None)
    if region is None:
        return None
    total = _length(region)
    swap = "" if local == grid.local_size else " If you give a local_size, turn that around too."
    return run.warning(
        "launch-shape",
        run.first_case(next(site for site in asks if site.block in run.reached)),
        f"global_size {size_text(grid.global_size)} is in the order of {named.parameter.name}."
        f"shape, and {total - coverage.count(region):,} of the {total:,} elements of {region.name} "
        "were never written",
        f"Sizes go x first, as (columns, rows): use global_size={size_text(size)}.{swap}",
    )


def _coverage_of(run: Run, grid: Grid) -> Coverage | None:
    """None if that launch has a fault, or takes too long."""
    simulation, coverage = run.simulation, Coverage()
    result = engine.run(
        *(simulation.module, simulation.launch.kernel.name, grid, simulation.copies()),
        observers=[coverage],
        limits=engine.Limits(run.seconds),
    )
    return None if result.stopped or result.faults else coverage
