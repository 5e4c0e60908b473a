"""What the run says of an index outside its array. It names no line, and gives no edit."""

import math

from .._simulator.elements import Elements
from .._simulator.events import Fault
from .._simulator.regions import Region
from .dataflow import builtin
from .evidence import Evidence


def index_advice(evidence: Evidence, fault: Fault, region: Region) -> str:
    """For the first case of an access that lands before or after its array."""
    array, offset, site = Elements(region), int(fault.facts["offsets"][0]), fault.site
    below, local, may_relaunch = offset < 0, region.space == "local", not evidence.launch_is_given
    edge = array.at(0 if below else array.count * array.bytes - 1)
    limit = f"The {'first' if below else 'last'} element is {edge}."
    width = max(fault.facts["size"] // array.bytes, 1)

    if 0 < (1 << 32) - offset // array.bytes < 1 << 16:
        return "An unsigned index has gone below zero and wrapped round. Use int, and guard it."
    if read := evidence.index_arrays(site):
        return f"{limit} The index is made from the data in {read[0]}: check its range."
    if below and local:
        return (
            "Each group has only its own tile. Skip the work-items at its edges, or give it "
            "room for the neighbours (a halo) and shift the index past that."
        )
    if below:
        return f"{limit} Skip the work-items at the edges, or keep the index in with clamp."
    if local and array.count < (group := evidence.grid.group_size):
        grow = f"Make {array.name} larger"
        if array.passed:
            grow = "Pass a larger clnb.local(count)" if may_relaunch else "Check the index"
        smaller = ", or use a smaller local_size" if may_relaunch else ""
        return f"A work-group has {group} work-items. {grow}{smaller}."
    size = evidence.grid.global_size
    launched = math.prod(size)
    needed = int(fault.lanes.items[0]) + 1 if len(size) == 1 else launched
    if array.passed and not local and needed * width > array.count:
        each = f" that move {width} elements each" if width > 1 else ""
        return (
            f"{limit} The launch has {launched} work-items{each}, so check the index, and that a "
            "guard keeps out all who have no element."
        )
    if builtin(site).startswith(("vload", "vstore")) and width > 1:
        return (
            f"{limit} The offset of {builtin(site)} counts whole vectors: an offset of 1 starts "
            f"at element {width}."
        )
    also = ", and the size of the array that you pass" if array.passed and may_relaunch else ""
    return f"{limit} Check the index arithmetic{also}."
