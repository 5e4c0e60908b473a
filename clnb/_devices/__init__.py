"""Find the devices, choose one, and keep a worker running for it."""

from . import tables  # noqa: F401  (registers the views)
