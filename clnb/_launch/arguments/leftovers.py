"""An output from `np.empty` may hold numbers that the device's type has no room for.

A kernel that never reads them gets a marker in their place. Where the marker comes back, the kernel
wrote nothing, and the array keeps its number.
"""

import numpy as np

from ..._memory.conversion import misfits

_MARKER_BYTES = bytes.fromhex("d3714f6b9ec2856d")  # a number in each type, and a rare one


class Leftovers:
    def __init__(self, values: np.ndarray, dtype: np.dtype) -> None:
        self.where = misfits(values, dtype)
        self.marker = np.frombuffer(_MARKER_BYTES[: dtype.itemsize], dtype)[0]

    def __bool__(self) -> bool:
        return bool(self.where.any())

    def is_unclear(self, result: np.ndarray) -> bool:
        """A small type has so few values that the kernel may have written the marker itself."""
        return self.marker.itemsize < 4 and self.marker in result[self.where]

    def changed(self, result: np.ndarray, changed_elsewhere: np.ndarray | bool) -> np.ndarray:
        return np.where(self.where, result != self.marker, changed_elsewhere)
