"""The relational functions. True is 1 for a scalar, and all bits set in a vector."""

from collections.abc import Callable

import numpy as np

from .arrays import Array, Table


def _as_integers(test: Callable[..., Array]) -> Callable[..., Array]:
    def answer(*values: Array) -> Array:
        truth = test(*values)
        if truth.ndim == 1:
            return truth.astype(np.int32)
        return -truth.astype(f"i{values[0].itemsize}")

    return answer


_TESTS: Table = {
    "isequal": np.equal,
    "isfinite": np.isfinite,
    "isgreater": np.greater,
    "isgreaterequal": np.greater_equal,
    "isinf": np.isinf,
    "isless": np.less,
    "islessequal": np.less_equal,
    "islessgreater": lambda x, y: (x < y) | (x > y),
    "isnan": np.isnan,
    "isnormal": lambda x: np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).smallest_normal),
    "isnotequal": np.not_equal,
    "isordered": lambda x, y: ~(np.isnan(x) | np.isnan(y)),
    "isunordered": lambda x, y: np.isnan(x) | np.isnan(y),
    "signbit": np.signbit,
    # These two look at the top bit, also in a scalar.
    "all": lambda x: np.atleast_2d(x).max(0) < 0,
    "any": lambda x: np.atleast_2d(x).min(0) < 0,
}

RELATIONAL: Table = {name: _as_integers(test) for name, test in _TESTS.items()}
