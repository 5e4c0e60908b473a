"""Exercises and their grader."""

from .views import outcome, task  # noqa: F401  (registers the views)
