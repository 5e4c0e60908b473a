"""The entry point of a worker for the simulator."""

from ..backend import Backend
from ..server import run


def _load() -> Backend:
    from .backend import SimulatorBackend  # slow, and the worker must be tied to its parent first

    return SimulatorBackend()


run(_load)
