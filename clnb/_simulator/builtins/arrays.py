"""What the families of built-in functions share.

A value is an array with lanes on its last axis: `(lanes,)` for a scalar, `(n, lanes)` for a vector.
Inactive lanes hold anything, so no function may raise, or loop without end, on any value.
"""

from collections.abc import Callable

import numpy as np

from ..values import Array

Table = dict[str, Callable[..., Array]]


def unsigned(x: Array) -> Array:
    """The same bits as unsigned integers."""
    return x.view(f"u{x.itemsize}")


def signed(x: Array) -> Array:
    """The same bits as signed integers."""
    return x.view(f"i{x.itemsize}")


def double(x: Array) -> Array:
    return x.astype(np.float64, copy=False)


def in_double(function: Callable[..., Array]) -> Callable[..., Array]:
    """Work in double and round once, so that a float or a half is the same on every machine."""

    def rounded(*values: Array) -> Array:
        return function(*map(double, values)).astype(values[0].dtype, copy=False)

    return rounded
