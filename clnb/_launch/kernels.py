"""`clnb.build`, the program that it returns, and its kernels, which are Python functions."""

import functools
import inspect
import operator
import os
import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from .._base import render, stop
from .._base.diagnostic import Diagnostic
from .._base.display import Shown
from .._base.errors import ArgumentError, BuildError, Error
from .._base.words import listed
from .._building.assembly.compilers import assembly_of
from .._building.assembly.listing import Assembly
from .._building.build_log import log_of
from .._building.builds import BuiltKernel
from .._building.headers import read_source_file
from .._building.options import Folder, macro_texts, prepare
from .._building.parameters import Parameter
from .._building.program_builds import ProgramBuilds
from .._building.saving import saved_text
from .._building.source import Source
from .._devices.device import Device
from .._devices.selection import current_device, find
from .arguments.binding import signature
from .calls import call
from .kernel_info import KernelInfo
from .occupancy import Occupancy, occupancy_of

_VARIANTS = 32


class _CallSignature:
    """For Shift-Tab, and for completing keywords. A property would also answer for the class."""

    def __get__(self, kernel: "Kernel | None", owner: type) -> inspect.Signature | None:
        if kernel is None:
            return None
        kind = inspect.Parameter
        names = kernel._builds.first.kernels[kernel.name].parameter_names
        options = ("global_size", "local_size", "global_offset", "timeout")
        try:
            return inspect.Signature(
                [kind(name, kind.POSITIONAL_OR_KEYWORD) for name in names]
                + [kind(name, kind.KEYWORD_ONLY, default=None) for name in options]
            )
        except ValueError:  # a parameter is named "in", or like an option
            return inspect.signature(kernel.__call__)


class Kernel:
    """Call it with one argument for each parameter. It runs, waits and returns None.

    global_size    how many work-items, x first; it may be left out where the arrays settle it
    local_size     how many of them make a work-group
    global_offset  the first work-item's global id
    timeout        the seconds after which the kernel is stopped
    """

    def __init__(self, program: "Program", name: str) -> None:
        self._program, self._name, self._builds = program, name, program._builds

    @property
    def name(self) -> str:
        return self._name

    @property
    def program(self) -> "Program":
        return self._program

    def __call__(
        self,
        /,
        *args: Any,
        global_size: Any = None,
        local_size: Any = None,
        global_offset: Any = None,
        timeout: float | None = None,
        **named: Any,
    ) -> None:
        sizes = global_size, local_size, global_offset
        call(self._builds, self._name, args, named, sizes, timeout)

    def define(self, /, **macros: Any) -> "Kernel":
        """The same kernel, built with these macros."""
        return self._program._with_macros(macros)[self._name]

    def info(self, *others: "Kernel", devices: Iterable[Device | str] | None = None) -> KernelInfo:
        """Work-group limits, memory and parameters. Other kernels and devices go beside it."""
        if not all(isinstance(other, Kernel) for other in others):
            raise ArgumentError("info() takes other kernels. Devices go in devices=[...].")
        specs = [devices] if isinstance(devices, str | Device) else devices or ()
        chosen = [find(spec) for spec in specs]
        compiled = [
            kernel._builds.kernel(kernel.name, device)
            for kernel in (self, *others)
            for device in chosen or [kernel._builds.pinned or current_device()]
        ]
        return KernelInfo(compiled)

    def assembly(self, target: str | None = None) -> Assembly:
        """The kernel's instructions, line by line. `target` is "ptx" or "amd", and needs no GPU.

        None gives the driver's own PTX on NVIDIA, and clang's elsewhere.
        """
        return assembly_of(self._built(), target)

    def occupancy(
        self,
        local_size: Any,
        gpu: str | None = None,
        registers: int | None = None,
        local_bytes: int | None = None,
    ) -> Occupancy:
        """How full the current GPU would be, or a named one such as "H100", and why."""
        return occupancy_of(self._built(), local_size, gpu, registers, local_bytes)

    def to_pyopencl(self, context: Any) -> Any:
        """A real `pyopencl.Kernel` for `context`. It runs in this process, with no protection."""
        from .._building.pyopencl_builds import build_in

        kernels, _ = build_in(context, self._builds.source, self._builds.options)
        return kernels[self._name]

    __signature__ = _CallSignature()

    def __repr__(self) -> str:
        described = self._builds.first.kernels[self._name].description.parameters
        return f"kernel void {signature(self._name, [Parameter(*each) for each in described])}"

    def __reduce__(self) -> Any:
        return operator.getitem, (self._program, self._name)

    def _built(self) -> BuiltKernel:
        return self._builds.kernel(self._name, self._builds.pinned or current_device())


class _NoSuchKernel(Error, KeyError):
    __str__ = Error.__str__  # KeyError would put it in quotes


class Program(Shown):
    """What `clnb.build` returns. `program["name"]` is one of its `kernels`."""

    def __init__(self, written: str, source: Source, options: str, device: Device | None) -> None:
        self._written, self._builds = written, ProgramBuilds(source, options, device)
        self._kernels = {name: Kernel(self, name) for name in self._builds.first.kernels}
        self._variants: dict[tuple[tuple[str, str], ...], Program] = {}

    @property
    def kernels(self) -> Mapping[str, Kernel]:
        return MappingProxyType(self._kernels)

    @property
    def source(self) -> str:
        return self._written

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return list(self._builds.first.diagnostics)

    @property
    def log(self) -> str:
        """The driver's own words."""
        return self._builds.first.log

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that builds alone: the source with its macros, headers and --use."""
        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(f'save() takes a path such as "k.cl", not {type(path).__name__}.')
        text = saved_text(self._builds.first.source, self._builds.options)
        Path(path).expanduser().write_text(text, encoding="utf-8", newline="\n")

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            has = listed(self._kernels) or "none"
            raise _NoSuchKernel(f"The program has no kernel {name!r}. It has {has}.")
        return self._kernels[name]

    def __iter__(self) -> Any:
        return iter(self._kernels)

    def __reduce__(self) -> Any:
        # A pinned device is left behind: it means nothing on another machine.
        source = pickle.dumps(replace(self._builds.source))  # without what it has worked out
        return _arrived, (self._written, source, self._builds.options)

    def _with_macros(self, macros: Mapping[str, Any]) -> "Program":
        """Kept, so that `kernel.define(...)(...)` in a loop is built and checked once."""
        texts = macro_texts(macros)
        key = tuple(sorted(texts.items()))
        variant = self._variants.get(key)
        if variant is None:
            source = self._builds.source.with_defines(texts)
            variant = Program(self._written, source, self._builds.options, self._builds.pinned)
            self._variants = dict([*self._variants.items(), (key, variant)][-_VARIANTS:])
        return variant


def builds_of(program: Program) -> ProgramBuilds:
    return program._builds


@render.text.register
def _text(program: Program) -> str:
    return render.text(log_of(program._builds.first))


@render.html.register
def _html(program: Program) -> str | None:
    return render.html(log_of(program._builds.first))


@functools.lru_cache(maxsize=_VARIANTS)
def _arrived(written: str, source: bytes, options: str) -> Program:
    return Program(written, pickle.loads(source), options, None)


@stop.shown_as("The build was stopped.")
def build(
    source: str | os.PathLike[str],
    *,
    defines: Mapping[str, Any] | None = None,
    include_dirs: Iterable[Folder] = (),
    options: str | Sequence[str] = "",
    device: Device | str | None = None,
) -> Program:
    """Compile OpenCL C, from a string or from the file at a `Path`.

    Raises `BuildError`, whose message quotes the lines at fault.
    """
    path = None
    if isinstance(source, os.PathLike):
        path = Path(source).expanduser()
        source = read_source_file(path)
    elif not isinstance(source, str):
        raise BuildError(
            f"build() takes the source as a str, or a file's Path, not {type(source).__name__}."
        )
    elif source.endswith(".cl") and not set(source) & set("\n;{#") and "//" not in source:
        raise BuildError(
            f"build() takes a str as the source itself. For the file, use build(Path({source!r})), "
            "after: from pathlib import Path"
        )
    flat, flags = prepare(source, defines or {}, include_dirs, options, path)
    return Program(source, flat, flags, None if device is None else find(device))
