"""Record every value of a launch, and step through it."""

from .views import listing, page, pictures  # noqa: F401  (registers the views)
