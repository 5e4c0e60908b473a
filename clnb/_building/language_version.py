"""Ask for a newer OpenCL C where a source needs it: most drivers take 1.2 unless they are told."""

import functools

from .._devices.device import Device, address_of
from .source import Source
from .source_facts import evaluate, facts_of_source
from .warps import called_in, compute_capability

_PROBE = "kernel void clnb_probe(global ulong *out) { out[0] = work_group_reduce_add(1); }"


def with_needed_version(options: str, source: Source, device: Device) -> str:
    if compute_capability(device) != 0:  # on NVIDIA and the simulator, the functions are clnb's
        return options
    if not called_in(source, lambda: facts_of_source(device, source.text, options)):
        return options
    needed = _version_with_group_functions(device)
    if needed is None and "OpenCL 3." in address_of(device).version:
        # As 2.0, rusticl would build the functions that it lacks, and compute them wrongly.
        return options.replace("-cl-std=CL2.0", "-cl-std=CL3.0")
    return f"{options} {needed}".strip() if needed and "-cl-std=" not in options else options


@functools.cache
def _version_with_group_functions(device: Device) -> str | None:
    newer = "-cl-std=CL2.0" if "OpenCL 2." in address_of(device).version else "-cl-std=CL3.0"
    return next((v for v in ("", newer) if evaluate(device, v, _PROBE, 1) == [1]), None)
