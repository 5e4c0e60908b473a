"""A program: one source, built for whichever device its kernels are called on."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from .._base.display import Shown
from .._base.errors import BuildError, Error
from .._base.words import listed
from .._building.builds import Build
from .._building.diagnostics import Diagnostic
from .._building.options import macro_texts, parse_options
from .._building.source import Source, assemble
from .._devices.device import Device
from .._devices.selection import current_device, find
from .kernel import Kernel

Folder = str | os.PathLike[str]
_VARIANTS = 32


class _NoSuchKernel(Error, KeyError):
    __str__ = Error.__str__  # KeyError would put it in quotes


class Program(Shown):
    """What `clnb.build` returns. `program["name"]` is one of its `kernels`."""

    __module__ = "clnb"
    _view = "_building.build_log"

    def __init__(self, written: str, source: Source, options: str, device: Device | None) -> None:
        self._written, self._source, self._options, self._device = written, source, options, device
        self._builds: dict[Device, Build] = {}
        self._first = self._build_for(device or current_device())
        self._kernels = {name: Kernel(self, name) for name in self._first.kernels}
        self._variants: dict[tuple[tuple[str, str], ...], Program] = {}

    @property
    def kernels(self) -> Mapping[str, Kernel]:
        return MappingProxyType(self._kernels)

    @property
    def source(self) -> str:
        return self._written

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return list(self._first.diagnostics)

    @property
    def log(self) -> str:
        """The driver's own words."""
        return self._first.log

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            has = listed(self._kernels) or "none"
            raise _NoSuchKernel(f"The program has no kernel {name!r}. It has {has}.")
        return self._kernels[name]

    def __iter__(self) -> Any:
        return iter(self._kernels)

    def __reduce__(self) -> Any:
        # A pinned device is left behind: it means nothing on another machine.
        return _arrived, (
            self._written,
            self._source.lines,
            tuple(self._source.defines.items()),
            self._options,
        )

    def _build_for(self, device: Device) -> Build:
        build = self._builds.get(device)
        if build is None:
            build = self._builds[device] = Build(self._source, self._options, device)
        return build

    def _with_macros(self, macros: Mapping[str, Any]) -> "Program":
        """Kept, so that `kernel.define(...)(...)` in a loop is one build and one unasked check."""
        texts = macro_texts(macros)
        key = tuple(sorted(texts.items()))
        variant = self._variants.get(key)
        if variant is None:
            source = self._source.with_defines(texts)
            variant = Program(self._written, source, self._options, self._device)
            self._variants = dict([*self._variants.items(), (key, variant)][-_VARIANTS:])
        return variant


@functools.lru_cache(maxsize=_VARIANTS)
def _arrived(written: str, lines: Any, defines: Any, options: str) -> Program:
    return Program(written, Source(lines, dict(defines)), options, None)


def build(
    source: str,
    *,
    defines: Mapping[str, Any] | None = None,
    include_dirs: Iterable[Folder] = (),
    options: str | Sequence[str] = "",
    device: Device | str | None = None,
) -> Program:
    """Compile OpenCL C. Raises `BuildError`, whose message quotes the lines at fault."""
    if not isinstance(source, str):
        raise BuildError(
            f"build() takes the source as a str, not {type(source).__name__}. For a file, use "
            "%cl FILE or build(path.read_text())."
        )
    flat, flags = prepare(source, defines or {}, include_dirs, options)
    return Program(source, flat, flags, None if device is None else find(device))


def prepare(
    text: str,
    defines: Mapping[str, Any],
    include_dirs: Iterable[Folder],
    options: str | Sequence[str],
    path: Path | None = None,
    first_line: int = 1,
) -> tuple[Source, str]:
    """The flat source, and the options that are left for the compiler."""
    macros, folders, flags = parse_options(options)
    given = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
    folders = [Path(folder).expanduser() for folder in (*given, *folders)]
    source = assemble(text, path, folders, first_line)
    return source.with_defines({**macros, **macro_texts(defines)}), flags
