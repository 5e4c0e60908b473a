"""Images and samplers."""

from . import view  # noqa: F401  (registers the views)
