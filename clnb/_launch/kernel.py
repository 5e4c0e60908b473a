"""A kernel, called as a Python function."""

import inspect
import numbers
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .._base.errors import ArgumentError, BuildError, LaunchError
from .._building.builds import BuiltKernel
from .._devices.device import Device
from .._devices.selection import current_device, find
from . import call_cache
from .arguments.binding import bind, in_order, signature
from .geometry import as_size, implied_size, plan, require_memory
from .launch import Launch
from .listeners import fallback_timeout

if TYPE_CHECKING:
    from .kernel_info import KernelInfo
    from .program import Program


class Kernel:
    """Call it with one argument for each parameter. It runs, waits and returns None.

    global_size    how many work-items, x first; it may be left out where the arrays settle it
    local_size     how many of them make a work-group
    global_offset  the first work-item's global id
    timeout        the seconds after which the kernel is stopped
    """

    __module__ = "clnb"

    def __init__(self, program: "Program", name: str) -> None:
        self._program, self._name = program, name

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
        device = self._program._device or current_device()
        if named:
            args = in_order(self._name, self._compiled(device).parameters, args, named)
        call = self, device, global_size, local_size, global_offset, *args
        prepared = call_cache.recall(call)
        if prepared is None:
            prepared = self._prepare(device, args, global_size, local_size, global_offset)
            call_cache.remember(call, prepared)
        if timeout is None:
            timeout = fallback_timeout.get()
        elif not (isinstance(timeout, numbers.Real) and timeout > 0):
            raise LaunchError(f"timeout is {timeout!r}, but it takes seconds above 0, or None.")
        arguments, geometry = prepared
        if all(geometry.global_size):
            Launch(self, device, arguments, geometry, timeout).run()

    def define(self, /, **macros: Any) -> "Kernel":
        """The same kernel, built with these macros."""
        return self._program._with_macros(macros)[self._name]

    def info(
        self, *others: "Kernel", devices: Iterable[Device | str] | None = None
    ) -> "KernelInfo":
        """Work-group limits, memory and parameters. Other kernels and devices go beside it."""
        from .kernel_info import Column, KernelInfo

        if not all(isinstance(other, Kernel) for other in others):
            raise ArgumentError("info() takes other kernels. Devices go in devices=[...].")
        specs = [devices] if isinstance(devices, str | Device) else devices or ()
        chosen = [find(spec) for spec in specs]
        compiled = [
            kernel._compiled(device)
            for kernel in (self, *others)
            for device in chosen or [kernel._program._device or current_device()]
        ]
        return KernelInfo(
            [
                Column(c.name, c.device, c.facts, c.parameters, c.build.log, c.declares_local)
                for c in compiled
            ]
        )

    def to_pyopencl(self, context: Any) -> Any:
        """A real `pyopencl.Kernel` for `context`. It runs in this process, with no protection."""
        from .._building.pyopencl_builds import build_in

        return build_in(context, self._program._source, self._program._options).kernels[self._name]

    @property
    def __signature__(self) -> inspect.Signature:
        """For Shift-Tab, and for completing keywords."""
        kind = inspect.Parameter
        options = ("global_size", "local_size", "global_offset", "timeout")
        try:
            return inspect.Signature(
                [kind(name, kind.POSITIONAL_OR_KEYWORD) for name in self._parameter_names]
                + [kind(name, kind.KEYWORD_ONLY, default=None) for name in options]
            )
        except ValueError:  # a parameter is named "in", or like an option
            return inspect.signature(self.__call__)

    def __repr__(self) -> str:
        from .._building.parameters import Parameter

        facts = self._program._first.kernels[self._name].facts
        return f"kernel void {signature(self._name, [Parameter(**p) for p in facts['parameters']])}"

    def __reduce__(self) -> Any:
        return operator.getitem, (self._program, self._name)

    @property
    def _parameter_names(self) -> list[str]:
        return [p["name"] for p in self._program._first.kernels[self._name].facts["parameters"]]

    def _prepare(
        self, device: Device, args: tuple[Any, ...], global_size: Any, local_size: Any, offset: Any
    ) -> call_cache.Prepared:
        compiled = self._compiled(device)
        arguments = bind(compiled, in_order(self._name, compiled.parameters, args, {}))
        if global_size is not None:
            size = as_size(global_size, "global_size")
        elif offset is None:
            size = implied_size(compiled, arguments)
        else:
            raise LaunchError("With a global_offset, also pass global_size: how many to run.")
        return arguments, plan(
            compiled,
            size,
            None if local_size is None else as_size(local_size, "local_size", least=1),
            None if offset is None else as_size(offset, "global_offset"),
            require_memory(compiled, arguments),
        )

    def _compiled(self, device: Device) -> BuiltKernel:
        compiled = self._program._build_for(device).kernels.get(self._name)
        if compiled is None:
            raise BuildError(f"Built for {device.name}, the source has no kernel {self._name}.")
        return compiled
