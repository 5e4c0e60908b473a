"""Whether whole warps make each of a program's shuffles and ballots, so that lanes can wait.

A wrong yes would hang the GPU. So a value counts as the same in all lanes only if it is made from
constants, the kernel's arguments and the launch's sizes, with no array or pointer on the way.
"""

from .._base.walks import reachable
from .._clang import ir
from .._clang.mangling import demangle
from .._simulator.flow import Block, Flow, Frame, Site, is_recursive
from .._simulator.values import Unsupported

_ALLOWED_IN_A_BRANCH = {
    *(f"sub_group_shuffle{way}" for way in ("", "_xor", "_up", "_down")),
    *("sub_group_ballot", "sub_group_broadcast_first", "sub_group_non_uniform_broadcast"),
}
_SAME_IN_A_WARP = {
    *("get_global_size", "get_local_size", "get_group_id", "get_num_groups", "min", "max"),
    *("get_sub_group_id", "get_sub_group_size", "get_max_sub_group_size", "get_num_sub_groups"),
}
Register = tuple[Frame, str | None]


def calls_in_whole_warps(module: ir.Module) -> bool:
    try:
        flows = [Flow(module, kernel, waits=lambda _: "") for kernel in module.kernels.values()]
    except Unsupported:
        return False
    for flow in flows:
        if any(site.instruction.opcode == "unknown" or is_recursive(site) for site in flow.sites):
            return False
        if any(_called(site) in _ALLOWED_IN_A_BRANCH for b in _split(flow) for site in b.sites):
            return False
    return True


def _split(flow: Flow) -> set[Block]:
    """The blocks that only some lanes of a warp may run."""
    varying = _not_followed(flow)
    split: set[Block] = set()
    known = None
    while known != (len(varying), len(split)):
        known = len(varying), len(split)
        for site in flow.sites:
            code, inputs = site.instruction, _inputs(site)
            if site.callee:
                for parameter, given in zip(site.callee.function.parameters, inputs, strict=False):
                    if given in varying:
                        varying.add((site.callee, parameter.name))
            if site.block not in split and varying.isdisjoint(inputs):
                continue
            if code.opcode == "store" and inputs[1]:
                varying.add(inputs[1])
            elif len(site.block.successors) > 1 and site is site.block.sites[-1]:
                split |= _before_meeting(flow, site.block)
            elif code.opcode != "alloca":  # a variable varies only by what is stored in it
                varying.add((site.frame, code.name))
    return split


def _not_followed(flow: Flow) -> set[Register]:
    """Results that may differ whatever their inputs, and variables whose address is taken."""
    found: set[Register] = set()
    variables = {
        (s.frame, s.instruction.name) for s in flow.sites if s.instruction.opcode == "alloca"
    }
    for site in flow.sites:
        code, inputs = site.instruction, _inputs(site)
        match code.opcode:
            case "load":
                is_followed = inputs[0] in variables
            case "call":
                is_followed = not site.callee and _called(site) in _SAME_IN_A_WARP
            case _:
                is_followed = code.opcode not in ("phi", "atomicrmw", "cmpxchg")
        if not is_followed:
            found.add((site.frame, code.name))
        if code.opcode == "store":
            found |= variables & {inputs[0]}
        elif code.opcode not in ("load", "declare"):
            found |= variables.intersection(inputs)
    return found


def _before_meeting(flow: Flow, branch: Block) -> set[Block]:
    meeting = flow.post_dominators[branch]
    reached = reachable(branch.successors, lambda b: () if b is meeting else b.successors)
    return {block for block in reached if block is not meeting}


def _inputs(site: Site) -> list[Register | None]:
    operands = site.instruction.operands
    return [(site.frame, each.name) if isinstance(each, ir.Register) else None for each in operands]


def _called(site: Site) -> str:
    return demangle(site.instruction.callee).name if site.instruction.callee else ""
