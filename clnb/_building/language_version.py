"""Ask for a newer OpenCL C where a source needs it: most drivers take 1.2 unless they are told."""

import functools

from .._devices.device import Device, address_of
from .source import Source
from .source_facts import evaluate, facts_of_source
from .warps import called_in, compute_capability

_PROBE = "kernel void clnb_probe(global ulong *out) { out[0] = work_group_reduce_add(1); }"


def with_needed_version(options: str, source: Source, device: Device) -> str:
    if "-cl-std=" in options or compute_capability(device) != 0:  # NVIDIA's are clnb's own
        return options
    if not called_in(source, lambda: facts_of_source(device, source.text, options)):
        return options
    return f"{options} {_version_with_group_functions(device)}".strip()


@functools.cache
def _version_with_group_functions(device: Device) -> str:
    # Never 2.0 on a 3.0 driver: rusticl would then build these functions, and compute them wrongly.
    newer = "-cl-std=CL2.0" if "OpenCL 2." in address_of(device).version else "-cl-std=CL3.0"
    return next((v for v in ("", newer) if evaluate(device, v, _PROBE, 1) == [1]), "")
