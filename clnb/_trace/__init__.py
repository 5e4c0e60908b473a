"""Record who touches what, and work out what a GPU would pay."""

from .views import listing, picture  # noqa: F401  (registers the views)
