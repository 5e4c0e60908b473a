"""The common functions. `min`, `max` and `clamp` also take integers."""

import numpy as np

from .arrays import Array, Table, in_double
from .maths import fmax, fmin


def maximum(x: Array, y: Array) -> Array:
    return fmax(x, y) if x.dtype.kind == "f" else np.maximum(x, y)


def minimum(x: Array, y: Array) -> Array:
    return fmin(x, y) if x.dtype.kind == "f" else np.minimum(x, y)


def _sign(x: Array) -> Array:
    return np.where(np.isnan(x), 0, np.copysign(x != 0, x))


def _smoothstep(start: Array, end: Array, x: Array) -> Array:
    t = np.fmin(np.fmax((x - start) / (end - start), 0), 1)
    return t * t * (3 - 2 * t)


COMMON: Table = {
    "clamp": lambda x, low, high: minimum(maximum(x, low), high),
    "degrees": in_double(np.degrees),
    "max": maximum,
    "min": minimum,
    "mix": lambda x, y, a: x + (y - x) * a,
    "radians": in_double(np.radians),
    "sign": _sign,
    "smoothstep": _smoothstep,
    "step": lambda edge, x: (~(x < edge)).astype(x.dtype),
}
