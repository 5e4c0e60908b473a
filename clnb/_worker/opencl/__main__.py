"""The entry point of a worker for an OpenCL driver."""

from ..backend import Backend
from ..server import run


def _load() -> Backend:
    from .backend import OpenCLBackend  # slow, and the worker must be tied to its parent first

    return OpenCLBackend()


run(_load)
