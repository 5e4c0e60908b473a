"""The geometric functions. A scalar is a vector of one."""

import numpy as np

from .arrays import Array, Table, in_double


def _scaled(v: Array) -> tuple[Array, Array]:
    """`v` over a power of two, so that its squares cannot overflow or vanish; and the power."""
    v = np.atleast_2d(v)
    exponent = np.frexp(np.abs(v).max(0))[1]
    return np.ldexp(v, -exponent), exponent


def _dot(a: Array, b: Array) -> Array:
    return np.atleast_2d(a * b).sum(0)


def _dot_product(a: Array, b: Array) -> Array:
    """Some devices also take vectors of chars, whose sum is an int."""
    return in_double(_dot)(a, b) if a.dtype.kind == "f" else _dot(a.astype(np.int32), b)


def _length(v: Array) -> Array:
    v, exponent = _scaled(v)
    return np.ldexp(np.sqrt(_dot(v, v)), exponent)


def _normalize(v: Array) -> Array:
    parts, _ = _scaled(v)
    infinite = np.isinf(parts)
    if infinite.any():
        directions = np.where(infinite, np.sign(parts), 0 * parts)
        parts = np.where(infinite.any(0), directions, parts)
    length = np.sqrt(_dot(parts, parts))
    return (parts / np.where(length == 0, 1, length)).reshape(v.shape)


def _cross(a: Array, b: Array) -> Array:
    product = np.zeros(np.broadcast_shapes(a.shape, b.shape))
    product[:3] = a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]]
    return product


GEOMETRIC: Table = {
    "cross": in_double(_cross),
    "distance": in_double(lambda a, b: _length(a - b)),
    "dot": _dot_product,
    "length": in_double(_length),
    "normalize": in_double(_normalize),
}
GEOMETRIC |= {f"fast_{name}": GEOMETRIC[name] for name in ("distance", "length", "normalize")}
