"""Runs a kernel's unoptimised IR as a GPU does: each instruction once, for many work-items.

Start at `engine.run`. The tools watch a run through `events.Observer`.
"""
