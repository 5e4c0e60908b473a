"""A global size that does not suit the kernel, or the arrays. The better one is tried first."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..._base.words import counted, listed, size_text
from ..._simulator.elements import Elements
from ..._simulator.events import Access, Observer
from ..._simulator.flow import Site
from ..._simulator.lanes import Grid
from ..._simulator.regions import Region
from ..._simulator.values import Array, sorted_union
from ..dataflow import builtin, operands
from ..finding import Finding
from ..groups import choose_groups
from .run import CheckedRun
from .uses import constant

_IDS = ("get_global_id", "get_group_id", "get_local_id")
_FOR_ANY_SHAPE = ("get_global_linear_id", "get_local_linear_id", "get_work_dim")
_IN_A_GROUP = ("get_sub_group_id", "get_sub_group_local_id")
_SAMPLE = 4096  # work-items that are tried in a dimension that the launch lacks


class _WrittenElements(Observer):
    """Which elements of each array or image a second run writes, by the region's number."""

    spaces = ("global", "image")

    def __init__(self, run: CheckedRun, grid: Grid, groups: Sequence[int] | None = None) -> None:
        self._parts: dict[int, list[Array]] = defaultdict(list)
        result = run.again(self, groups, grid)
        self.ended, self.faulty = not result.stopped, bool(result.faults)
        self.elements = {number: sorted_union(parts) for number, parts in self._parts.items()}

    def access(self, event: Access) -> None:
        if event.kind != "read":
            parts, each = self._parts[event.region.number], _element_bytes(event.region)
            parts.append((event.offsets + np.arange(0, event.size, each)[:, None]).ravel() // each)
            if len(parts) > 256:
                parts[:] = [sorted_union(parts)]

    def count(self, region: Region) -> int:
        return len(self.elements.get(region.number, ()))

    def unfinished(self, regions: list[Region]) -> list[Region]:
        return [region for region in regions if 0 < self.count(region) < _length(region)]


def _element_bytes(region: Region) -> int:
    return int(region.image.format.size) if region.image else Elements(region).bytes


def _length(region: Region) -> int:
    return math.prod(region.image.size) if region.image else region.size // _element_bytes(region)


def unsuited_shapes(run: CheckedRun) -> Iterator[Finding]:
    data = run.data
    asks = {site: constant(data, operands(site)[0]) for site in data.calls(*_IDS)}
    ran = {
        site: dimension or 0 for site, dimension in asks.items() if site.block in run.watch.reached
    }
    if not ran:
        return
    first, found = next(iter(ran)), None
    if None not in asks.values() and not data.calls(*_FOR_ANY_SHAPE):
        found = _unused(run, first, set(asks.values())) or _absent(run, ran)
    if found := found or _unreversed(run, first):
        yield found


def _unused(run: CheckedRun, site: Site, used: set[int | None]) -> Finding | None:
    grid = run.grid
    sizes = grid.groups if run.data.calls(*_IN_A_GROUP) else grid.global_size
    unused = [d for d, size in enumerate(sizes) if size > 1 and d not in used]
    if not unused or len(sizes) == 1:
        return None
    cure = f"Use get_global_id({unused[0]}) too, or leave that dimension out."
    if run.launch_is_given:
        cure = f"Use get_global_id({unused[0]}) too."
    elif used == {0}:
        cure = (
            f"For one work-item for each element, use global_size={math.prod(grid.global_size)}. "
            f"Or use get_global_id({unused[0]}) too."
        )
    return run.warning(
        "launch-shape",
        run.first_case(site),
        f"global_size is {size_text(grid.global_size)}, but the kernel never asks for its id in "
        f"dimension {listed(unused, 'or')}, so the same work is done "
        f"{math.prod(sizes[d] for d in unused):,} times",
        cure,
    )


def _absent(run: CheckedRun, asks: dict[Site, int]) -> Finding | None:
    size = run.grid.global_size
    beyond = {d: site for site, d in reversed(asks.items()) if not 0 <= d < len(size)}
    dimension = next((d for d in sorted(beyond) if d not in (1, 2) or _has_work(run, d)), None)
    if dimension is None:
        return None
    shapes = [one.shape for one in run.launch.arguments if one.written and one.shape]
    shape = next((one[::-1] for one in shapes if len(one) == dimension + 1), None)
    example = shape or f"({', '.join(['width', 'height', 'depth'][: dimension + 1])})"
    cure = f"Use global_size={example}."
    if dimension not in (1, 2):
        cure = "The dimensions are 0, 1 and 2."
    elif run.launch_is_given:
        ids = listed([f"get_global_id({d})" for d in range(len(size))])
        cure = f"Work out the position from {ids} alone."
    return run.warning(
        "launch-shape",
        run.first_case(beyond[dimension]),
        f"{builtin(beyond[dimension])}({dimension}) is always 0, because global_size "
        f"{size_text(size)} has only {counted(len(size), 'dimension')}",
        cure,
    )


def _has_work(run: CheckedRun, dimension: int) -> bool:
    """Whether work-items with the id 1 in a further dimension would be of use."""
    grid = run.grid
    ones = (1,) * (dimension - len(grid.global_size))
    offset = grid.offset and (*grid.offset, *(0 for _ in ones), 0)
    deeper = Grid((*grid.global_size, *ones, 2), (*grid.local_size, *ones, 1), offset)
    sample = choose_groups(grid, _SAMPLE)
    second = _WrittenElements(run, deeper, (sample + grid.group_count).tolist())
    if not second.elements:  # if neither writes, the work may begin further in
        first = _WrittenElements(run, grid, sample.tolist())
        return first.ended and second.ended and not first.elements
    if run.data.calls("get_global_size", "get_num_groups"):  # it may share out the work itself
        whole = _WrittenElements(run, grid) if run.complete else None
        return bool(whole and whole.ended and whole.unfinished(run.regions))
    return True


def _unreversed(run: CheckedRun, site: Site) -> Finding | None:
    """For a global size that is an array's shape. A kernel may well take rows from dimension 0."""
    grid = run.grid

    def fits(shape: tuple[int, ...]) -> bool:
        sizes = zip(grid.global_size, shape, grid.local_size, strict=False)
        return len(shape) == len(grid.local_size) and all(0 <= g - n < s for g, n, s in sizes)

    arguments = run.launch.arguments
    shapes = {one.parameter.name: (one.shape or ())[: len(grid.local_size)] for one in arguments}
    name = next((name for name, one in shapes.items() if fits(one) and not fits(one[::-1])), None)
    if name is None:
        return None
    size, local = shapes[name][::-1], grid.local_size[::-1]
    if shapes[name] != grid.global_size or not np.remainder(size, grid.local_size).any():
        local = grid.local_size
    size = tuple(-(-n // step) * step for n, step in zip(size, local, strict=True))
    compare = _missed_elements if run.complete else _missed_end
    if not (missed := compare(run, Grid(size, local, grid.offset))):
        return None
    swap = "" if local == grid.local_size else " If you give a local_size, turn that around too."
    cure = f"Sizes go x first, as (columns, rows): use global_size={size_text(size)}.{swap}"
    if run.launch_is_given:
        row, column = (f"get_global_id({d})" for d in (len(size) - 2, len(size) - 1))
        cure = f"In this launch, {row} is the row and {column} the column."
    message = f"global_size {size_text(grid.global_size)} is in the order of {name}.shape, and "
    return run.warning("launch-shape", run.first_case(site), message + missed, cure)


def _missed_elements(run: CheckedRun, turned: Grid) -> str:
    mine = _WrittenElements(run, run.grid)
    short = mine.unfinished(run.regions) if mine.ended else []
    if not short or (other := _WrittenElements(run, turned)).faulty:
        return ""
    for region in short:
        if other.count(region) > (count := mine.count(region)):
            total = _length(region)
            return (
                f"{total - count:,} of the {total:,} elements of {region.name} were never written"
            )
    return ""


def _missed_end(run: CheckedRun, turned: Grid) -> str:
    """A sample cannot count what is never written, so the last work-groups are compared."""
    mine, other = (_WrittenElements(run, one, [one.group_count - 1]) for one in (run.grid, turned))
    for region in run.regions if mine.ended and not other.faulty else ():
        if not mine.count(region) and _length(region) - 1 in other.elements.get(region.number, ()):
            return f"its last work-group writes nothing to {region.name}"
    return ""
