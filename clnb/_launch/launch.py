"""A launch that is ready to run, and the one path that it takes past the tools."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING

from .._base.config import config
from .._devices.device import Device
from .._devices.session import session_for
from .arguments.argument import Argument
from .execution import execute
from .geometry import Geometry
from .listeners import Listener, active

if TYPE_CHECKING:
    from .kernel import Kernel


@dataclass(slots=True)
class Launch:
    kernel: "Kernel"
    device: Device
    arguments: tuple[Argument, ...]
    geometry: Geometry
    timeout: float | None

    def on_copies(self) -> "Launch":
        """The same launch for a tool's worker: running it there changes nothing of the user's."""
        return replace(self, arguments=tuple(argument.on_copy() for argument in self.arguments))

    def run(self) -> None:
        listeners = active.get()
        if listeners is None and config.auto_check:
            _unasked_check()(self, self._proceed)
        else:
            self._proceed(None, listeners or ())

    def _proceed(self, timeout: float | None = None, rest: tuple[Listener, ...] = ()) -> None:
        launch = self if timeout is None else replace(self, timeout=timeout)
        if rest:
            rest[0].on_launch(launch, functools.partial(launch._proceed, rest=rest[1:]))
        else:
            execute(launch, session_for(self.device))


@functools.cache
def _unasked_check() -> Callable[..., None]:
    """Named and not imported, as views are: the core does not depend on the tools."""
    return import_module("clnb._check.auto_check").on_launch
