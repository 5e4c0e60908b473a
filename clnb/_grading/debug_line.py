"""The line of Python that opens the debugger where an answer goes wrong."""

import numpy as np

from .._debug.passes import line_to_writer
from .._debug.recording import Recording
from .._launch.launch import Launch
from .._launch.saved import MOST_BYTES, SavedLaunch, debug_line
from .._launch.simulation import Simulation
from .compare import Mismatch


def line_to_mistake(launch: Launch, found: Mismatch | None) -> str:
    """It opens at the first wrong value's write, if it can."""
    simulation = Simulation(launch)
    if simulation.array_bytes > MOST_BYTES:
        return ""
    saved = SavedLaunch(simulation)
    if found is None or not found.in_order or found.unwritten[found.first]:
        return debug_line(saved)
    recording = Recording(saved, [0])
    count = recording.written.arrays[found.name].store.count
    # The last axes of the mask may be those of a vector or of a field.
    element = int(np.argmax(found.wrong)) * count // found.wrong.size
    return line_to_writer(recording, found.name, element)
