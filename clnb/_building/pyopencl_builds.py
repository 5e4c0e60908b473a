"""Build for a PyOpenCL context of the user's own, in this process."""

from dataclasses import dataclass
from typing import Any

import pyopencl

from .._base.diagnostic import Diagnostic
from .._base.errors import ArgumentError
from .._worker.compiler import compile_program, kernels_of
from .._worker.pocl_cpu import name_unknown_cpu
from .builds import diagnose
from .source import Source


@dataclass(frozen=True)
class BuiltInProcess:
    kernels: dict[str, Any]
    diagnostics: list[Diagnostic]
    log: str


def build_in(context: Any, source: Source, options: str) -> BuiltInProcess:
    if not isinstance(context, pyopencl.Context):
        raise ArgumentError(
            f"A pyopencl.Context is needed, not {type(context).__name__}. Make one with "
            "pyopencl.Context([clnb.current_device().to_pyopencl()])."
        )
    for device in context.devices:
        name_unknown_cpu(device)
    program, log = compile_program(context, source.text, options)
    diagnostics = diagnose(log, source, None, built=program is not None)
    return BuiltInProcess(kernels_of(program), diagnostics, log)
