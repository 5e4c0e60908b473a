"""Call a kernel: its arguments, its sizes, the tools that listen, and what can go wrong."""

from . import kernel_table, occupancy_view  # noqa: F401  (registers the views)
