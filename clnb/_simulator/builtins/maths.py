"""The maths functions for half, float and double, with the specification's special values."""

import math
from collections.abc import Callable

import numpy as np

from .arrays import Array, Table, double, in_double, unsigned
from .fma import fma

_INT = np.iinfo(np.int32)


def fmax(x: Array, y: Array) -> Array:
    # np.fmax leaves zeros of two signs, and signalling NaNs, to the machine.
    return np.where((x < y) | np.isnan(x), y, x)


def fmin(x: Array, y: Array) -> Array:
    return np.where((y < x) | np.isnan(x), y, x)


def _maxmag(x: Array, y: Array) -> Array:
    return np.where(abs(x) > abs(y), x, np.where(abs(y) > abs(x), y, fmax(x, y)))


def _minmag(x: Array, y: Array) -> Array:
    return np.where(abs(x) < abs(y), x, np.where(abs(y) < abs(x), y, fmin(x, y)))


def _fdim(x: Array, y: Array) -> Array:
    return np.where(x <= y, 0, x - y)


def _round(x: Array) -> Array:
    whole = np.trunc(x)
    return np.copysign(abs(whole) + (abs(x - whole) >= 0.5), x)


def _quarter_turns(x: Array) -> tuple[Array, Array]:
    """|x|·π as whole quarter turns and an angle of at most π/4, without losing digits."""
    half_turns = np.fmod(abs(x), 2)
    quarters = np.rint(2 * half_turns)
    return quarters.astype(np.int32), (half_turns - quarters / 2) * np.pi


def _sine(quarters: Array, angle: Array) -> Array:
    size = np.where(quarters & 1, np.cos(angle), np.sin(angle))
    return np.where(quarters & 2, 0 - size, size)  # 0 - 0 is +0, as the zeros must be


def _sinpi(x: Array) -> Array:
    return _sine(*_quarter_turns(x)) * np.copysign(1, x)


def _cospi(x: Array) -> Array:
    quarters, angle = _quarter_turns(x)
    return _sine(quarters + 1, angle)


def _pow(x: Array, y: Array) -> Array:
    # NumPy takes a square root where all lanes share a power of 0.5, which is wrong for -0 and -∞.
    size = np.power(abs(x), y)
    size = np.where((y == 0) | (x == 1), 1, size)
    if not np.signbit(x).any():
        return size
    no_real_power = (x < 0) & np.isfinite(x) & (y != np.trunc(y))
    odd = abs(y) % 2 == 1
    return np.where(no_real_power, np.nan, np.where(odd, np.copysign(size, x), size))


def _powr(x: Array, y: Array) -> Array:
    # powr is exp(y·log(x)), so it has no value wherever that product has none.
    return np.where(np.isnan(y * np.log(x)), np.nan, np.power(abs(x), y))


def _rootn(x: Array, n: Array) -> Array:
    # The rounding of 1/n would grow with the exponent of x, so that is divided apart.
    fraction, exponent = np.frexp(abs(x))
    whole, rest = np.divmod(exponent - 1, n)
    size = np.ldexp(np.power(2 * fraction, 1 / n) * np.exp2(rest / n), whole.astype(np.int32))
    odd = n % 2 == 1
    no_real_root = (n == 0) | ((x < 0) & ~odd)
    return np.where(no_real_root, np.nan, np.where(odd, np.copysign(size, x), size))


def _ldexp(x: Array, n: Array) -> Array:
    return np.ldexp(double(x), np.clip(n, -4000, 4000)).astype(x.dtype)


def _frexp(x: Array) -> tuple[Array, Array]:
    fraction, exponent = np.frexp(x)
    return fraction, np.where(np.isfinite(x), exponent, 0).astype(np.int32)


def _logb(x: Array) -> Array:
    exponent = np.where(x == 0, -np.inf, np.frexp(x)[1] - 1)
    return np.where(np.isfinite(x), exponent, abs(x)).astype(x.dtype)


def _ilogb(x: Array) -> Array:
    exponent = np.where(x == 0, _INT.min, np.frexp(x)[1] - 1)
    return np.where(np.isfinite(x), exponent, _INT.max).astype(np.int32)


def _nextafter(x: Array, y: Array) -> Array:
    return np.where(x == y, y, np.nextafter(x, y))


def _nan(code: Array) -> Array:
    quiet = np.array([np.nan], f"f{code.itemsize}")
    payload = code & ((1 << np.finfo(quiet.dtype).nmant) - 1)
    return (unsigned(quiet) | payload).view(quiet.dtype)


def _modf(x: Array) -> tuple[Array, Array]:
    whole = np.trunc(x)
    return np.copysign(np.where(np.isinf(x), 0, x - whole), x), whole


def _fract(x: Array) -> tuple[Array, Array]:
    whole = np.floor(x)
    rest = np.minimum(x - whole, 1 - np.finfo(x.dtype).epsneg)
    return np.where(np.isinf(x) | (x == 0), np.copysign(0, x), rest), whole


def _remquo(x: Array, y: Array) -> tuple[Array, Array]:
    """The remainder of the nearest quotient, and that quotient's sign and low seven bits."""
    step = abs(double(y))
    within = np.fmod(abs(double(x)), 128 * step)
    rest = np.fmod(within, step)
    quotient = np.nan_to_num(np.rint((within - rest) / step)).astype(np.int32)
    up = (rest > step - rest) | ((rest == step - rest) & (quotient & 1 == 1))
    rest = np.where(up, rest - step, rest) * np.copysign(1, x)
    quotient = (quotient + up) & 127
    return rest.astype(x.dtype), np.where(np.signbit(x) == np.signbit(y), quotient, -quotient)


def _lane_by_lane(function: Callable[[float], float]) -> Callable[[Array], Array]:
    """For the four functions that Python has and NumPy lacks."""

    def apply(x: Array) -> Array:
        return np.fromiter(map(function, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)

    return in_double(apply)


@_lane_by_lane
def _tgamma(x: float) -> float:
    try:
        return math.gamma(x)
    except OverflowError:
        return math.copysign(math.inf, x)
    except ValueError:
        return math.copysign(math.inf, x) if x == 0 else math.nan


@_lane_by_lane
def _lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (OverflowError, ValueError):
        return math.inf


def _lgamma_r(x: Array) -> tuple[Array, Array]:
    whole = np.floor(x)
    sign = np.where((x < 0) & (whole % 2 == 1), -1, 1)
    return _lgamma(x), np.where((x <= 0) & (x == whole), 0, sign).astype(np.int32)


def _from_numpy(names: str) -> Table:
    return {name: getattr(np, name) for name in names.split()}


_ROUNDED: Table = {
    **_from_numpy("cos sin tan acos asin atan atan2 cosh sinh tanh acosh asinh atanh"),
    **_from_numpy("cbrt exp exp2 expm1 hypot log log10 log1p log2"),
    "acospi": lambda x: np.arccos(x) / np.pi,
    "asinpi": lambda x: np.arcsin(x) / np.pi,
    "atan2pi": lambda y, x: np.arctan2(y, x) / np.pi,
    "atanpi": lambda x: np.arctan(x) / np.pi,
    "cospi": _cospi,
    "exp10": lambda x: np.power(10.0, x),
    "pow": _pow,
    "pown": _pow,
    "powr": _powr,
    "rootn": _rootn,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sinpi": _sinpi,
    "tanpi": lambda x: _sinpi(x) / _cospi(x),
}

MATHS: Table = {
    **{name: in_double(function) for name, function in _ROUNDED.items()},
    **_from_numpy("ceil copysign floor fmod rint sqrt trunc"),
    "erf": _lane_by_lane(math.erf),
    "erfc": _lane_by_lane(math.erfc),
    "fabs": np.abs,
    "fdim": _fdim,
    "fma": fma,
    "fmax": fmax,
    "fmin": fmin,
    "ilogb": _ilogb,
    "ldexp": _ldexp,
    "lgamma": _lgamma,
    "logb": _logb,
    "mad": lambda a, b, c: a * b + c,
    "maxmag": _maxmag,
    "minmag": _minmag,
    "nan": _nan,
    "nextafter": _nextafter,
    "remainder": lambda x, y: _remquo(x, y)[0],
    "round": _round,
    "tgamma": _tgamma,
}

# These may be less exact than their plain forms, but need not be.
_QUICK = "cos exp exp2 exp10 log log2 log10 powr rsqrt sin sqrt tan"
for _prefix in ("half_", "native_"):
    MATHS |= {_prefix + name: MATHS[name] for name in _QUICK.split()}
    MATHS |= {_prefix + "divide": np.divide, _prefix + "recip": np.reciprocal}

# The second result goes where the call's last argument points.
TWO_RESULTS: dict[str, Callable[..., tuple[Array, Array]]] = {
    "fract": _fract,
    "frexp": _frexp,
    "lgamma_r": _lgamma_r,
    "modf": _modf,
    "remquo": _remquo,
    "sincos": lambda x: (MATHS["sin"](x), MATHS["cos"](x)),
}
