"""Barriers and fences. The scheduler does the waiting, so these only tell the observers."""

from ..values import Array
from .call import Builtin, Call


def _tells(scope: str) -> Builtin:
    def function(call: Call, flags: Array, *_: Array) -> None:
        call.barrier(scope, int(flags[0]))

    return Builtin(function, waits="" if scope == "work-item" else scope, synchronizes=True)


_FENCES = ("mem_fence", "read_mem_fence", "write_mem_fence", "atomic_work_item_fence")

BARRIERS = {
    "barrier": _tells("group"),
    "work_group_barrier": _tells("group"),
    "sub_group_barrier": _tells("sub-group"),
    **dict.fromkeys(_FENCES, _tells("work-item")),
}
