"""The magics. Each parses a line, calls one function and binds names.

They import the core when they first run, so that loading the extension is instant.
"""

from typing import Any

from . import cell_hooks
from .building import BuildingMagics
from .inspecting import InspectingMagics
from .pyopencl_magics import LegacyMagics
from .tools import ToolMagics


def register(shell: Any) -> None:
    shell.register_magics(BuildingMagics, InspectingMagics, LegacyMagics, ToolMagics)
    cell_hooks.install(shell)
