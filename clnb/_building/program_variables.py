"""What a program's variables hold on the device, for a tool to start from."""

import numpy as np

from .._base.errors import Error
from .._clang import ir
from .._clang.facts import variables_reached
from .._devices.device import is_own_simulator, session_for
from .._simulator.lanes import Grid
from .._worker.messages import ReadVariables
from .builds import BuiltKernel, loaded
from .variable_reader import mark_of, may_have_variables, readable, why_unreadable

_CURE = 'Keep such values in an array that you pass to the kernel, or use clnb.use("simulator").'


def current_variables(kernel: BuiltKernel, module: ir.Module, grid: Grid) -> dict[str, np.ndarray]:
    """What this launch would find, as `variables` for `engine.run` on `module`.

    Those that are left out have their initial values. Raises `Error` if one cannot be read.
    """
    needed = variables_reached(module, module.kernels[kernel.name])
    build = kernel.build
    if not needed or not session_for(build.device).has_run(build.driver_source.text, build.options):
        return {}
    if is_own_simulator(build.device):
        return _ask(kernel, grid, {})
    has_reader = may_have_variables(build.device, build.options) and build.driver_source.epilogue
    sizes = {one.name: one.type.size for one in readable(build.found)} if has_reader else {}
    keys = {}
    for variable in needed:
        declared = variable.variable
        if declared is None or sizes.get(variable.name) != variable.type.size:
            name = declared.name if declared else "a variable with no name"
            reason = why_unreadable(variable) or "the driver does not say"
            raise Error(
                f"An earlier launch may have changed {name}, and clnb cannot read it from "
                f"{kernel.device.name}, because {reason}. {_CURE}"
            )
        keys[variable.name] = f"{declared.name} {declared.location}"
    return {keys[name]: data for name, data in _ask(kernel, grid, sizes).items() if name in keys}


def _ask(kernel: BuiltKernel, grid: Grid, sizes: dict[str, int]) -> dict[str, np.ndarray]:
    build, session = kernel.build, session_for(kernel.device)
    mark = mark_of(build.device, build.source, build.options)
    with session:
        program = loaded(build.device, session, build.driver_source, build.options)
        geometry = grid.global_size, grid.local_size, grid.offset
        values = session.ask(ReadVariables(program, sizes, mark, kernel.name, *geometry))
    if values is None:
        raise Error(
            f"{kernel.device.name} keeps several copies of the program-scope variables of "
            f"{kernel.name}, and clnb cannot tell which one this launch gets. {_CURE}"
        )
    return {name: np.frombuffer(data, np.uint8).copy() for name, data in values.items()}
