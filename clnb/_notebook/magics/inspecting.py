"""%cl_device, %cl_info, %cl_asm and %cl_doctor."""

import re
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_magic, magics_class
from IPython.core.magic_arguments import argument, magic_arguments

from ..._base.display import Notice, announce
from ..._base.errors import DeviceError


@magics_class
class InspectingMagics(Magics):
    shell: Any

    @magic_arguments()
    @argument("spec", nargs="?", help="gpu, cpu, simulator, part of a name, or a Device variable")
    @line_magic
    def cl_device(self, line: str) -> Any:
        """Show the device picker, or select a device, as in ``%cl_device gpu``."""
        from ..._devices.device import Device
        from ..._devices.selection import use

        spec = _without_comment(line).strip("\"'")
        if not spec:
            from ..picker import picker

            return picker()
        variable = self.shell.user_ns.get(spec)
        device = use(variable if isinstance(variable, Device) else spec)
        announce(Notice(f"Kernels run on {device.name} ({device.type}).", warning=False))
        return None

    @magic_arguments()
    @argument("subjects", nargs="*", help="kernels, programs or devices; several go side by side")
    @line_magic
    def cl_info(self, line: str) -> Any:
        """Show a kernel's work-group table, or a device's properties.

        ::

            %cl_info
            %cl_info add
            %cl_info naive tiled
            %cl_info add cpu simulator
        """
        from ..._devices.selection import current_device, find
        from ..._launch.kernels import Kernel

        subjects = self._subjects(line)
        kernels = [subject for subject in subjects if isinstance(subject, Kernel)]
        try:
            devices = [find(subject) for subject in subjects if not isinstance(subject, Kernel)]
        except DeviceError as error:
            raise UsageError(f"%cl_info takes kernels and devices. {error}") from None
        if kernels:
            return kernels[0].info(*kernels[1:], devices=devices or None)
        first, *rest = devices or [current_device()]
        return first.info(*rest)

    @magic_arguments()
    @argument("-t", "--target", choices=("ptx", "amd"), help="the GPU maker whose assembly to show")
    @argument("kernels", nargs="*", help="one kernel, or several to compare")
    @line_magic
    def cl_asm(self, line: str) -> Any:
        """Show a kernel's source and its assembly side by side.

        ::

            %cl_asm add
            %cl_asm -t amd naive tiled
        """
        from ..._launch.kernels import Kernel

        option = re.search(r"(?<!\S)(?:-t|--target)[=\s]\s*(\S+)", line)
        kernels = self._subjects(line.replace(option[0], "") if option else line)
        if not kernels or not all(isinstance(kernel, Kernel) for kernel in kernels):
            raise UsageError("%cl_asm takes the names of kernels, as in: %cl_asm -t amd add")
        first, *rest = (kernel.assembly(option[1] if option else None) for kernel in kernels)
        return first.compare(*rest) if rest else first

    @line_magic
    def cl_doctor(self, line: str) -> Any:
        """Show what is installed, what works, and the command that fixes the rest."""
        from ..doctor.diagnosis import diagnose

        return diagnose()

    def _subjects(self, line: str) -> list[Any]:
        """What the line names. A program stands for its kernels."""
        from ..._building.options import split_words
        from ..._devices.device import Device
        from ..._launch.kernels import Kernel, Program
        from .names import Unbuilt

        line = _without_comment(line)
        if "(" in line or "[" in line:  # an expression, such as add.define(N=4)
            value = self.shell.ev(line.strip())
            named = list(value) if isinstance(value, list | tuple) else [value]
        else:
            words, variables = split_words(line.replace(",", " ")), self.shell.user_ns
            ours = Kernel, Program, Device, Unbuilt
            named = [variables[w] if isinstance(variables.get(w), ours) else w for w in words]
        subjects: list[Any] = []
        for value in named:
            if isinstance(value, Unbuilt):
                value()  # raises
            subjects += value.kernels.values() if isinstance(value, Program) else [value]
        return subjects


def _without_comment(line: str) -> str:
    return re.sub(r"(^|\s)#\s.*", "", line).strip()
