"""Build for a PyOpenCL context of the user's own, in this process."""

import functools
from typing import Any

import pyopencl

from .._base.errors import ArgumentError
from .._worker.opencl.compiler import compile_program, evaluate, kernels_of
from .._worker.opencl.pocl_cpu import name_unknown_cpu
from .._worker.opencl.queries import compute_capability
from .amending import compile_amended
from .build_log import BuildLog
from .builds import diagnose
from .cpu_barriers import barrier_cures
from .driver_macros import DriverMacros
from .source import Source
from .warps import feature_macros, for_compiler


def build_in(context: Any, source: Source, options: str) -> tuple[dict[str, Any], BuildLog]:
    """The `pyopencl.Kernel`s by name, and what the compiler said."""
    if not isinstance(context, pyopencl.Context):
        raise ArgumentError(
            f"A pyopencl.Context is needed, not {type(context).__name__}. Make one with "
            "pyopencl.Context([clnb.current_device().to_pyopencl()])."
        )
    for device in context.devices:
        name_unknown_cpu(device)
    capability = min(map(compute_capability, context.devices))
    added = feature_macros(capability, options)
    macros = DriverMacros(functools.partial(_evaluate, context, options, added), options)
    source = source.settled(macros.view, options)
    extensions = context.devices[0].extensions.split()
    found = functools.partial(macros.facts, source.text, extensions)
    cpus = [one for one in context.devices if one.type & pyopencl.device_type.CPU]
    cures = barrier_cures(source, [one.platform.version for one in cpus], found)
    clang_builds = functools.partial(macros.clang_builds, source.text)
    source = for_compiler(source, options, capability, found)

    def compile(given: Source) -> tuple[str, Any]:
        program, log = compile_program(context, given.text, options)
        return log, program

    _, log, program = compile_amended(source, cures, compile, clang_builds)
    diagnostics = diagnose(log, source, None, built=program is not None)
    return kernels_of(program), BuildLog("", diagnostics, log)


def _evaluate(context: Any, options: str, added: str, text: str, count: int) -> list[int] | str:
    return evaluate(pyopencl.CommandQueue(context), added + text, options, count)
