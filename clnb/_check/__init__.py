"""Find the bugs in a launch."""

from . import view  # noqa: F401  (registers the views)
