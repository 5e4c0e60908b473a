"""Runs an answer on the simulator before the device gets it."""

from collections.abc import Callable

import numpy as np

from .._check.inspection import Inspection, inspect
from .._launch.arguments.numpy_arrays import NumpyArgument
from .._launch.launch import Launch
from .._launch.listeners import Listener, unobserved

_ALL_WORK_ITEMS = 1 << 24


class Examiner(Listener):
    """Checks with limits of its own, and keeps a buggy or endless answer off the device.

    An answer with atomics must be right whoever comes first, so it is tried in two orders.
    `results` then has the arrays that each left, by name.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.inspection = Inspection(unchecked=["Nothing was launched."])
        self.results: list[dict[str, np.ndarray]] = []

    def on_launch(self, launch: Launch, proceed: Callable[..., None]) -> None:
        for reverse in False, True:
            with unobserved():
                found = inspect(launch, _ALL_WORK_ITEMS, self._seconds, reverse=reverse)
            self.inspection = found
            if found.findings or found.may_hang:
                return
            if not found.has_atomics or found.results is None:
                break
            self.results.append(
                {
                    argument.parameter.name: argument.unpacked(elements)
                    for argument, elements in zip(launch.arguments, found.results, strict=True)
                    if isinstance(argument, NumpyArgument) and argument.written and argument.nbytes
                }
            )
        proceed()
