"""Shared memory in which a worker notes how far its queues have come.

The parent reads it with no round trip, and can still read it after the worker has crashed.
"""

import numpy as np

SLOTS = 32  # a slot is the worker's side of a queue. Slot 0 has the transfers made outside one
MOST_COMMANDS = 4096  # that may be unfinished at one time
_NUMBERS = 2 * SLOTS + 3
BYTES = 8 * (_NUMBERS + 4 * MOST_COMMANDS)
# The places in `flags`.
FAILED = 0  # a command has failed, and the parent has not yet asked how
BROKEN = 1  # no more commands will be run
TIMED_OUT = 2  # holds the number of the command that is past its time limit


class QueueProgress:
    """Commands are known by their serial numbers, which count from 1 across all slots."""

    def __init__(self, memory: np.ndarray) -> None:
        numbers = memory.data[: 8 * _NUMBERS].cast("q")
        self.started = numbers[:SLOTS]  # the last command that the driver was given
        self.checked = numbers[SLOTS : 2 * SLOTS]  # the last that has ended and been checked
        self.flags = numbers[2 * SLOTS :]
        self._times = memory[8 * _NUMBERS : BYTES].view(np.float64).reshape(-1, 2)

    def note_span(self, serial: int, span: tuple[float, float]) -> None:
        self._times[serial % len(self._times)] = span

    def take_span(self, serial: int) -> tuple[float, float] | None:
        place = serial % len(self._times)
        start, end = self._times[place].tolist()
        self._times[place] = 0
        return (start, end) if end else None
