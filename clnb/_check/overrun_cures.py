"""What to do about an index outside its array. Where the cause is unsure, a cure says less."""

import math
from collections.abc import Hashable

from .._clang import ir
from .._simulator.events import Fault
from .._simulator.flow import Site
from .._simulator.regions import Region
from .dataflow import Dataflow, Operand, addresses, builtin, operands
from .elements import Elements
from .evidence import Evidence
from .guards import Guard, guards_of, has_global_id
from .mixed_ids import overrun_cure


def index_cure(evidence: Evidence, fault: Fault, region: Region) -> str:
    """For the first case of an access that lands before or after its array."""
    array, offset, site = Elements(region), int(fault.facts["offsets"][0]), fault.site
    index, guards = evidence.data.feeding(addresses(site)), guards_of(evidence.data, site)
    below, local = offset < 0, region.space == "local"
    edge = array.at(0 if below else array.count * array.bytes - 1)
    limit = f"The {'first' if below else 'last'} element is {edge}."

    if chained := next((guard for guard in guards if guard.chained), None):
        return (
            f"The test on {evidence.where(chained.line)} chains two comparisons, and C compares "
            'the first one\'s result, 0 or 1. Join them with &&, as in "0 <= k && k < n".'
        )
    if 0 < (1 << 32) - offset // array.bytes < 1 << 16:
        return "An unsigned index has gone below zero and wrapped round. Use int, and guard it."
    if below and any(_may_keep_a_sign(evidence, step) for step in index):
        return "C's % keeps the sign: -1 % n is -1. To wrap round, add n first: (i + n) % n."
    if read := evidence.arrays_read(index):
        advice = "check its range before using it"
        for test in guards:
            if read[0] in evidence.arrays_read(test.smaller + test.larger):
                advice = f"the test on {evidence.where(test.line)} lets this one through"
        return f"{limit} The index comes from the data in {read[0]}: {advice}."
    if not below and (cure := overrun_cure(evidence, site, region)):
        return cure
    # Only a guard on the side that was overrun counts.
    guard = next((one for one in guards if _bounds(one, below, local)), None)
    if below:
        if guard:
            return f"{limit} {_lets_through(evidence, guard)}"
        if any(builtin(step) in ("clamp", "max") for step in index):
            return f"{limit} Check the index arithmetic."
        if local:
            return (
                "Each group has only its own tile. Skip the work-items at its edges, or give it "
                "room for the neighbours (a halo) and shift the index past that."
            )
        return "Skip the work-items at the edges, or keep the index in with clamp(index, 0, n - 1)."

    group = evidence.grid.group_size
    if local and array.count < group and not guard:
        grow = "Pass a larger clnb.local(count)" if array.passed else f"Make {array.name} larger"
        return f"A work-group has {group} work-items. {grow}, or use a smaller local_size."
    if local and has_global_id(index):
        return f"{limit} Index local memory with get_local_id, and check any offset added to it."
    width = max(fault.facts["size"] // array.bytes, 1)
    spare = (_rank(evidence, int(fault.lanes.items[0])) + 1) * width > array.count
    if array.passed and not local and spare:
        if guard:
            return f"{limit} {_lets_through(evidence, guard)}"
        return _too_many(evidence, array.count, width)
    if builtin(site).startswith(("vload", "vstore")) and width > 1:
        return (
            f"{limit} The offset of {builtin(site)} counts whole vectors: an offset of 1 starts "
            f"at element {width}."
        )
    added = _added(evidence.data, site)
    if len(array.shape) == 1 and added > offset // array.bytes - array.count:
        unguarded = array.passed and not local and not guard and has_global_id(index)
        if unguarded and math.prod(evidence.grid.global_size) > array.count:
            return _too_many(evidence, array.count, width)  # it overruns without the + too
        return f'{limit} Check the "+ {added}" in the index.'
    if loop := _loop_too_long(evidence.data, site):
        return f'{limit} The loop on {evidence.where(loop)} tests with "<=". Should that be "<"?'
    size = ", and the size of the array that you pass" * array.passed
    return f"{limit} Check the index arithmetic{size}."


def _bounds(guard: Guard, below: bool, local: bool) -> bool:
    side = guard.larger if below else guard.smaller
    return has_global_id(side) or (local and any(builtin(one) == "get_local_id" for one in side))


def _lets_through(evidence: Evidence, guard: Guard) -> str:
    where = evidence.where(guard.line)
    if guard.of_loop:
        return f"Check the first and the last value of the loop on {where} against the index."
    return f"The guard on {where} lets this work-item through: check it against the index."


def _too_many(evidence: Evidence, count: int, width: int) -> str:
    size = evidence.grid.global_size
    launched = math.prod(size)
    if launched > count or width == 1:
        guard = "if (i < n)" if len(size) == 1 else "if (x < width && y < height)"
        if evidence.data.calls("barrier"):
            return (
                f"The launch has {launched} work-items, and some have no element here. Guard only "
                f'this access, with a test such as "{guard}": all must still reach each barrier.'
            )
        return (
            f"The launch has {launched} work-items. Pass the size to the kernel and guard with "
            f'"{guard}", or launch fewer.'
        )
    return (
        f"Each work-item moves {width} elements, so {count // width} are enough, and the "
        f"launch has {launched}. Launch fewer, or guard the rest."
    )


def _rank(evidence: Evidence, item: int) -> int:
    """How many work-items come before this one, by rows or by columns, whichever is more."""
    axes = list(zip(evidence.ids(item), evidence.grid.global_size, strict=True))
    return max(
        sum(position * math.prod(n for _, n in order[:d]) for d, (position, _) in enumerate(order))
        for order in (axes, axes[::-1])
    )


def _subscript(data: Dataflow, access: Site) -> Site | None:
    """What makes the last index of an access, before it is widened."""
    step = data.maker(addresses(access)[0])
    if step is None or step.instruction.opcode != "getelementptr":
        return None
    step = data.maker(operands(step)[-1])
    if step and step.instruction.opcode in ("sext", "zext"):
        return data.maker(operands(step)[0])
    return step


def _added(data: Dataflow, access: Site) -> int:
    """The number at the end of an index such as a[i + 1], or 0."""
    step = _subscript(data, access)
    last = step.instruction.operands[1] if step and step.instruction.opcode == "add" else None
    return int(last.value) if isinstance(last, ir.Number) else 0


def _loop_too_long(data: Dataflow, access: Site) -> int:
    """The line of a loop such as `for (j = 0; j <= n; j++)`, where j is the whole index. Or 0."""
    step, loop = _subscript(data, access), access.block.loop
    if step is None or loop is None or (counter := data.variable(step)) is None:
        return 0
    for test in loop.first.sites:
        if test.instruction.opcode == "icmp" and test.instruction.flags[-1].endswith("le"):
            left = data.maker(operands(test)[0])
            return test.line if left and data.variable(left) is counter else 0
    return 0


def _may_keep_a_sign(evidence: Evidence, step: Site) -> bool:
    """Whether this is a % of something that may be negative, with no divisor added first."""
    if step.instruction.opcode != "srem":
        return False
    data, (dividend, divisor) = evidence.data, operands(step)
    steps = data.feeding([dividend])
    signed = any(
        one.instruction.opcode in ("add", "sub") and "nsw" in one.instruction.flags for one in steps
    )
    wrapped = data.expression(divisor) in _terms(data, dividend)
    return (signed or bool(evidence.arrays_read(steps))) and not wrapped


def _terms(data: Dataflow, value: Operand) -> list[Hashable]:
    """What is added up in a value."""
    maker = data.maker(value)
    if maker is None or maker.instruction.opcode not in ("add", "sub"):
        return [data.expression(value)]
    added = operands(maker, 0, 2 if maker.instruction.opcode == "add" else 1)
    return [term for one in added for term in _terms(data, one)]
