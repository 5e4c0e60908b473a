"""Benchmarks, profiles and sweeps."""

from .views import comparison, timeline, timing, tuning  # noqa: F401  (registers the views)
