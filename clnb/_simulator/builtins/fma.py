"""A fused multiply-add, which rounds once. NumPy has none.

Both routes add with "round to odd", after which a second rounding cannot go the wrong way (Boldo
and Melquiond, "Emulation of a FMA and correctly-rounded sums", 2008).
"""

import math
from fractions import Fraction

import numpy as np

from .arrays import Array, double, signed

# With factors between these, no part of a product of doubles overflows or underflows.
_SMALLEST, _LARGEST = 2.0**-400, 2.0**400


def fma(a: Array, b: Array, c: Array) -> Array:
    if a.dtype == np.float64:
        return _fma_of_doubles(*np.broadcast_arrays(a, b, c))
    product = np.multiply(a, b, dtype=np.float64)  # exact
    total = product + c
    # Only a sum of at most 25 bits can lie halfway between two floats, or two halves.
    if not (signed(total) & 0x0FFFFFFF).all():
        total = _add_to_odd(product, double(c))
    return total.astype(a.dtype)


def _fma_of_doubles(a: Array, b: Array, c: Array) -> Array:
    product, product_error = _product_and_error(a, b)
    total, total_error = _sum_and_error(c, product)
    result = total + _add_to_odd(total_error, product_error)

    sizes = np.abs([a, b])
    usual = ((sizes > _SMALLEST) & (sizes < _LARGEST)).all(0) & (np.abs(c) < _LARGEST**2)
    if usual.all():
        return result
    finite = np.isfinite(sizes).all(0)
    result = np.where(usual, result, np.where(finite & np.isinf(c), c, product + c))
    extreme = ~usual & finite & sizes.all(0) & np.isfinite(c)
    result[extreme] = list(map(_exactly, a[extreme], b[extreme], c[extreme]))
    return result


def _exactly(a: float, b: float, c: float) -> float:
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _sum_and_error(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _product_and_error(a: Array, b: Array) -> tuple[Array, Array]:
    (a_high, a_low), (b_high, b_low) = _split(a), _split(b)
    product = a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _split(x: Array) -> tuple[Array, Array]:
    """Two parts of 26 bits, whose products are exact."""
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _add_to_odd(a: Array, b: Array) -> Array:
    """The sum if it is exact, and otherwise the neighbour whose last bit is set."""
    total, error = _sum_and_error(a, b)
    inexact = np.abs(error) > 0  # an infinite sum has NaN for its error
    too_large = inexact & (np.signbit(error) != np.signbit(total))
    return ((signed(total) - too_large) | inexact).view(np.float64)
