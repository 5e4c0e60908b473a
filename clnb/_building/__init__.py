"""From source text to built kernels, or to messages on the learner's own lines."""

from . import build_log  # noqa: F401  (registers the views)
