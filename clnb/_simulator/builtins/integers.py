"""The integer functions, for every width. NumPy's integers wrap round, as these rely on."""

import numpy as np

from .arrays import Array, Table, unsigned

_LOW_HALF = 0xFFFFFFFF


def _limit(dtype: np.dtype, negative: Array) -> Array:
    limits = np.iinfo(dtype)
    return np.where(negative, dtype.type(limits.min), dtype.type(limits.max))


def _add_sat(x: Array, y: Array) -> Array:
    total = x + y
    return np.where((total < x) != (y < 0), _limit(x.dtype, y < 0), total)


def _sub_sat(x: Array, y: Array) -> Array:
    rest = x - y
    return np.where((rest > x) != (y < 0), _limit(x.dtype, y > 0), rest)


def _doubled(x: Array) -> Array:
    """The same numbers in twice the bits."""
    return x.astype(f"{x.dtype.kind}{2 * x.itemsize}")


def _mul_hi(x: Array, y: Array) -> Array:
    if x.itemsize < 8:
        return (_doubled(x) * y >> 8 * x.itemsize).astype(x.dtype)
    a, b = unsigned(x), unsigned(y)
    a_high, a_low, b_high, b_low = a >> 32, a & _LOW_HALF, b >> 32, b & _LOW_HALF
    first = a_high * b_low + (a_low * b_low >> 32)
    second = a_low * b_high + (first & _LOW_HALF)
    high = a_high * b_high + (first >> 32) + (second >> 32)
    # Read as unsigned, a negative factor is 2⁶⁴ too large.
    return (high - b * (x < 0) - a * (y < 0)).view(x.dtype)


def _mad_sat(x: Array, y: Array, z: Array) -> Array:
    low = x * y + z
    high = _mul_hi(x, y) + (unsigned(low) < unsigned(z)) - (z < 0)
    fits = high == -(low < 0).astype(x.dtype)
    return np.where(fits, low, _limit(x.dtype, high < 0))


def _popcount(x: Array) -> Array:
    return np.bitwise_count(unsigned(x)).astype(x.dtype)


def _clz(x: Array) -> Array:
    filled = unsigned(x)
    for shift in (1, 2, 4, 8, 16, 32):
        filled = filled | filled >> shift
    return _popcount(~filled).view(x.dtype)


def _rotate(x: Array, by: Array) -> Array:
    bits, mask = unsigned(x), 8 * x.itemsize - 1
    return (bits << (unsigned(by) & mask) | bits >> (unsigned(-by) & mask)).view(x.dtype)


def _mul24(x: Array, y: Array) -> Array:
    # Larger factors are left to the device. A GPU drops their high bits.
    return (x << 8 >> 8) * (y << 8 >> 8)


def _upsample(high: Array, low: Array) -> Array:
    return _doubled(high) << 8 * high.itemsize | low


INTEGERS: Table = {
    "abs": lambda x: unsigned(np.abs(x)),
    "abs_diff": lambda x, y: unsigned(np.maximum(x, y) - np.minimum(x, y)),
    "add_sat": _add_sat,
    "clz": _clz,
    "ctz": lambda x: _popcount(~x & (x - 1)),
    "hadd": lambda x, y: (x >> 1) + (y >> 1) + (x & y & 1),
    "mad24": lambda x, y, z: _mul24(x, y) + z,
    "mad_hi": lambda x, y, z: _mul_hi(x, y) + z,
    "mad_sat": _mad_sat,
    "mul24": _mul24,
    "mul_hi": _mul_hi,
    "popcount": _popcount,
    "rhadd": lambda x, y: (x >> 1) + (y >> 1) + ((x | y) & 1),
    "rotate": _rotate,
    "sub_sat": _sub_sat,
    "upsample": _upsample,
}
