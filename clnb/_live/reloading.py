"""Tells a live view when a cell has rebuilt a kernel."""

from collections.abc import Callable
from typing import Any

from IPython import get_ipython

from .._launch.kernels import Kernel, Program


def watch_kernels(on_change: Callable[[bool], None]) -> Callable[[], None]:
    """Calls `on_change(replaced)` after a cell that binds or unbinds a kernel or a program.

    `replaced` is false if the cell only added new names. Returns the function that stops watching.
    """
    shell = get_ipython()
    if shell is None:
        return lambda: None

    def kernels() -> dict[str, Any]:
        return {
            name: value
            for name, value in list(shell.user_ns.items())
            if issubclass(type(value), Kernel | Program) and not name.startswith("_")
        }

    before = kernels()

    def after_cell(result: Any) -> None:
        nonlocal before
        old, before = before, kernels()
        replaced = any(before.get(name) is not kernel for name, kernel in old.items())
        if replaced or before.keys() != old.keys():
            on_change(replaced)

    shell.events.register("post_run_cell", after_cell)
    return lambda: shell.events.unregister("post_run_cell", after_cell)
