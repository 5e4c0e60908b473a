"""CUDA's spellings."""

import re

from .slip import Slip

_CUDA = {
    "__global__": "kernel",
    "__device__": "nothing: a helper function needs no keyword",
    "__host__": "nothing: Python is the host",
    "__shared__": "local",
    "__constant__": "constant",
    "__syncthreads": "barrier(CLK_LOCAL_MEM_FENCE)",
    "__threadfence": "mem_fence(CLK_GLOBAL_MEM_FENCE)",
    "atomicAdd": "atomic_add",
    "atomicSub": "atomic_sub",
    "atomicMin": "atomic_min",
    "atomicMax": "atomic_max",
    "atomicExch": "atomic_xchg",
    "atomicCAS": "atomic_cmpxchg",
}
_CUDA_INDICES = {
    "threadIdx": "get_local_id",
    "blockIdx": "get_group_id",
    "blockDim": "get_local_size",
    "gridDim": "get_num_groups",
}


def advise(slip: Slip) -> str | None:
    if not (slip.is_error or slip.unknown):
        return None
    spellings = {}
    for found in re.finditer(r"(\w+)(?:\.([xyz])\b)?", slip.code):
        if found[1] in _CUDA_INDICES and slip.type_of(found[1]):  # the learner's own variable
            continue
        if found[1] in _CUDA_INDICES:
            spellings[found[0]] = f"{_CUDA_INDICES[found[1]]}({'xyz'.index(found[2] or 'x')})"
        elif found[1] in _CUDA:
            spellings[found[1]] = _CUDA[found[1]]
        elif vector := re.fullmatch(r"make_([a-z]+[234])", found[1]):
            spellings[f"{found[1]}(...)"] = f"({vector[1]})(...)"
    changes = ", ".join(f"{cuda} is {opencl}" for cuda, opencl in spellings.items())
    return f"That is CUDA. In OpenCL, {changes}." if spellings else None
