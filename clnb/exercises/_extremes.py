"""Values that separate a right answer from a near miss, and a place to put them."""

from typing import Any

import numpy as np

INT_MIN, INT_MAX = -(2**31), 2**31 - 1
FLT_MAX = float(np.finfo(np.float32).max)

# For groups of 64. At 139 the last group is short, but has room for 11 chosen values.
SIZES = (1, 7, 65, 139, 128)


def ending_with(a: np.ndarray, *values: Any) -> np.ndarray:
    """`a` with these last elements, unless it is short enough to be shown as an example."""
    if len(a) > 13:
        a[-len(values) :] = values
    return a


def picture_ending_with(a: np.ndarray, *values: Any) -> np.ndarray:
    """As `ending_with`, for a picture. The values may take more than one row."""
    if a.shape[0] * a.shape[1] > 24:
        ending_with(a.reshape(-1, *a.shape[2:]), *values)
    return a
