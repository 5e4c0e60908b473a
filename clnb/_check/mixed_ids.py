"""An index made from the wrong one of get_global_id, get_local_id and get_group_id.

The array's length says which one it needs: an element for each work-group, or for each work-item.
"""

from .._clang import ir
from .._simulator.flow import Site
from .._simulator.regions import Region
from .dataflow import Dataflow, Operand, addresses, builtin, operands
from .elements import Elements
from .evidence import Evidence
from .guards import branches_to

GLOBAL, LOCAL, GROUP = "get_global_id", "get_local_id", "get_group_id"
_SIZES = ("get_global_size", "get_local_size", "get_num_groups")
_PLAIN = ("add", "mul", "sext", "zext", "trunc", "getelementptr")


def overrun_cure(evidence: Evidence, site: Site, region: Region) -> str:
    """For a work-item's id in an array that has an element for each work-group. Or empty."""
    grid, array = evidence.grid, Elements(region)
    if region.space != "global" or array.count != grid.group_count or grid.group_size == 1:
        return ""
    if _index_ids(evidence.data, site) not in ({GLOBAL}, {LOCAL}):
        return ""
    # In a launch of one group, any array of one element has that length.
    beside_a_long_one = any(_is_per_item(evidence, one) for one in evidence.regions)
    if _is_a_groups_result(evidence.data, site) or (grid.group_count > 1 and beside_a_long_one):
        return _by_group(evidence, site, array)
    return ""


def collision_cure(evidence: Evidence, site: Site, region: Region, updates: bool) -> str:
    """For a write that sends several work-items to one element. Or empty."""
    grid, array, data = evidence.grid, Elements(region), evidence.data
    ids = _index_ids(data, site) if region.space == "global" else None
    if ids in ({LOCAL}, {GROUP}) and _is_per_item(evidence, region):
        fault = "starts again at 0 in each" if ids == {LOCAL} else "is the same in a whole"
        return (
            f"{array.name} has an element for each work-item, but {min(ids)} {fault} work-group. "
            f"Make the index from {GLOBAL}."
        )
    if array.count != grid.group_count:
        return ""
    if ids in ({LOCAL}, set()) and grid.group_count > 1 and _is_a_groups_result(data, site):
        return _by_group(evidence, site, array)
    if ids == {GROUP} and not updates and not _has_one_writer(data, site):
        return (
            "The whole work-group writes this one element. Combine the group's values first, and "
            f'let only one work-item write: "{_first_only(evidence)}".'
        )
    return ""


def _by_group(evidence: Evidence, site: Site, array: Elements) -> str:
    index = ""
    for d in reversed([d for d, count in enumerate(evidence.grid.groups) if count > 1] or [0]):
        outer = f"({index})" if "+" in index else index
        index = f"{outer} * get_num_groups({d}) + " * bool(index) + f"{GROUP}({d})"
    cure = (
        f"{array.name} has one element for each work-group, so its index is the group's number. "
        f'Write "{array.name}[{index}]"'
    )
    if site.instruction.opcode == "store" and not _has_one_writer(evidence.data, site):
        return f'{cure}, and let only one work-item write: "{_first_only(evidence)}".'
    return f"{cure}."


def _first_only(evidence: Evidence) -> str:
    wide = [d for d, size in enumerate(evidence.grid.local_size) if size > 1] or [0]
    return f"if ({' && '.join(f'{LOCAL}({d}) == 0' for d in wide)})"


def _is_per_item(evidence: Evidence, region: Region) -> bool:
    """Whether an array is as long as a launch of several groups, apart from their short ends."""
    grid, least = evidence.grid, 1
    for size, local in zip(grid.global_size, grid.local_size, strict=True):
        least *= size - local + 1 if size > local else size
    several = grid.group_count > 1 and grid.group_size > 1
    return several and region.space == "global" and Elements(region).count >= least


def _is_a_groups_result(data: Dataflow, site: Site) -> bool:
    """Whether one work-item stores for its group, or all store a value such as `part[0]`."""
    if site.instruction.opcode != "store":
        return False
    value = _origin(data, operands(site)[0])
    shared = value and (
        builtin(value).startswith("work_group_reduce")
        or (
            value.instruction.opcode == "load"
            and data.calls("barrier")
            and _index_ids(data, value) == set()
        )
    )
    return bool(shared) or _has_one_writer(data, site)


def _has_one_writer(data: Dataflow, site: Site) -> bool:
    """Whether it stands under a test such as `l == 0`."""
    for branch, true in branches_to(data, site):
        test = data.maker(operands(branch)[0])
        if test and ("eq" if true else "ne") in test.instruction.flags:
            sides = [_ids(data, side) for side in operands(test)]
            if {LOCAL} in sides and set() in sides:
                return True
    return False


def _origin(data: Dataflow, value: Operand) -> Site | None:
    """What makes a value, through the variables that are set only once."""
    for _ in data.sites:
        site = data.maker(value)
        variable = site and data.variable(site)
        if not variable or len(stores := data.assignments(variable)) != 1:
            return site
        value = operands(stores[0])[0]
    return None


def _index_ids(data: Dataflow, access: Site) -> set[str] | None:
    return _ids(data, addresses(access)[0]) if addresses(access) else None


def _ids(data: Dataflow, value: Operand) -> set[str] | None:
    """The kinds of id in a value. None if it is more than sums and products of ids and sizes."""
    found, steps = set(), [_origin(data, value)]
    for step in steps:
        if step is None or builtin(step) in _SIZES:
            continue
        if builtin(step) in (GLOBAL, LOCAL, GROUP):
            found.add(builtin(step))
        elif step.instruction.opcode in _PLAIN:
            made = (one for one in operands(step) if isinstance(one[1], ir.Register))
            steps += [origin for one in made if (origin := _origin(data, one)) not in steps]
        else:
            return None
    return found
