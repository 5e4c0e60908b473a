"""`%cl_doctor` and `python -m clnb doctor`."""

from . import view  # noqa: F401  (registers the views)
