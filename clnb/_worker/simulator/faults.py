"""Put into words why a run on the simulator cannot be trusted."""

from ..._base.words import counted, size_text
from ..._simulator.engine import PRIVATE_BYTES, Result
from ..._simulator.events import Fault, Stop
from ..messages import KernelFault

_VERBS = {"read": "read", "write": "wrote", "atomic": "updated"}
# What happened, and the cure. {verb}, {name} and the fault's own facts are filled in.
_FAULTS = {
    "null": ("{verb} through a null pointer", "Pass an array that is not empty, or test for 0"),
    "wild": ("{verb} through a pointer that leads to no array", "Set the pointer before its use"),
    "read-only": ("{verb} {name}, which is read-only", "Remove the cast, or the const"),
    "misaligned": (
        "{verb} {size} bytes of {name} at an address that is no multiple of {align}",
        "Use vload and vstore in place of the cast",
    ),
    "index": (
        "{verb} {name} with an index of {indices} in a dimension of {bound}",
        "Check each index against its own dimension",
    ),
    "barrier-divergence": (
        "had a barrier, or a function of the whole group, that only some work-items reached",
        "Every work-item of a group must come to it, so move it out of the if or the loop",
    ),
    "never-waited": ("started a copy that it never waited for", "Call wait_group_events"),
    "uneven-copy": (
        "started a copy with arguments that differ between work-items",
        "Pass the same arguments in the whole group",
    ),
    "unreachable": ("came to a place that must never be reached", "Check the conditions before it"),
}
_LOOP = "Check what the loop's condition depends on"
_STOPS = {
    "endless": ("has a loop that never ends", _LOOP),
    "unsupported": ("uses {what}, which the simulator cannot run", "Use a device that has it"),
    "recursion": ("calls {what} from inside itself, which OpenCL forbids", "Use a loop"),
    "private-memory": (
        "has too large a private array, {what}",
        f"Keep a work-item under {PRIVATE_BYTES >> 10} KiB, or pass a global array",
    ),
}


def first_fault(result: Result, seconds: float | None) -> KernelFault | None:
    """A fault comes before a stop, which it may have caused."""
    if result.faults:
        fault = result.faults[0]
        item = fault.lanes.batch.grid.global_id(fault.lanes.items[:1])[:, 0]
        dimensions = len(fault.lanes.batch.grid.global_size)
        who = f"work-item {size_text(item[:dimensions].tolist())}"
        return KernelFault(*_describe(fault), fault.site.line, who, False)
    return _stopped(result.stopped, seconds) if result.stopped else None


def _stopped(stop: Stop, seconds: float | None) -> KernelFault:
    line = stop.location.line if stop.location else 0
    if stop.reason == "seconds":
        what = f"was stopped after {seconds:g} s" + (", inside a loop" if stop.loop else "")
        cure = "Look for a loop that never ends, or raise timeout=: the simulator is slow"
        return KernelFault(what, cure, line, "", True)
    what, cure = _STOPS[stop.reason]
    return KernelFault(what.format(what=stop.what), cure, line, "", stop.reason == "endless")


def _describe(fault: Fault) -> tuple[str, str]:
    facts = {
        name: fact[..., 0].tolist() if hasattr(fact, "tolist") else fact
        for name, fact in fault.facts.items()
    }
    if "what" in facts:
        return facts["what"], facts["cure"].rstrip(".")
    region, verb = fault.region, _VERBS.get(facts.get("access", ""), "used")
    name = region.name if region and region.name else "an array"
    if fault.kind != "out-of-bounds" or region is None:
        what, cure = _FAULTS[fault.kind]
        return what.format(verb=verb, name=name, **facts), cure
    if region.image:
        size = "×".join(map(str, region.image.size))
        what = f"{verb} outside the image {name}, at {size_text(facts['pixel'])} of {size}"
        return what, "Check the coordinates against its size"
    element = region.type.plain if region.type else None
    while region.argument is None and element and element.kind == "array" and element.target:
        element = element.target.plain
    itemsize = (element and element.size) or 1
    first, last = facts["offsets"], facts["offsets"] + facts["size"] - 1
    count = region.size // itemsize
    index = first // itemsize if first < 0 else min(max(first // itemsize, count), last // itemsize)
    what = f"{verb} {name}[{index}], but {name} has {counted(count, 'element')}"
    return what, 'Guard it with "if (i < n)"' if index >= 0 else "Check the index"
