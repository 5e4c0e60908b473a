"""A kernel's assembly, beside its source."""

from . import view  # noqa: F401  (registers the views)
