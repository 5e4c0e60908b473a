"""Images and samplers."""

from . import panels, view  # noqa: F401  (registers the views)
