"""The functions that only choose among their arguments, and so pass "unset" on exactly."""

from collections.abc import Callable, Sequence

import numpy as np

from .arrays import Array, Table, signed, unsigned


def _select(a: Array, b: Array, choice: Array) -> Array:
    return np.where(choice if choice.ndim == 1 else signed(choice) < 0, b, a)


def _bitselect(a: Array, b: Array, choice: Array) -> Array:
    return (unsigned(a) & ~unsigned(choice) | unsigned(b) & unsigned(choice)).view(a.dtype)


def _shuffle(x: Array, choice: Array) -> Array:
    return np.take_along_axis(x, (choice & (len(x) - 1)).astype(np.intp), 0)


def _shuffle2(x: Array, y: Array, choice: Array) -> Array:
    return _shuffle(np.concatenate(np.broadcast_arrays(x, y)), choice)


SELECTION: Table = {
    "bitselect": _bitselect,
    "select": _select,
    "shuffle": _shuffle,
    "shuffle2": _shuffle2,
}

UnsetRule = Callable[[Sequence[Array], Sequence[Array]], Array]


def _follows(function: Callable[..., Array]) -> UnsetRule:
    """The unset bits go the way that the values go, unless the choice itself is unset."""

    def unset(values: Sequence[Array], unsets: Sequence[Array]) -> Array:
        *sources, choice = (
            u | np.zeros(v.shape, bool) for v, u in zip(values, unsets, strict=True)
        )
        return function(*sources, values[-1]) | choice

    return unset


def _unset_bitselect(values: Sequence[Array], unsets: Sequence[Array]) -> Array:
    choice = signed(values[2])
    return unsets[0] & (choice != -1) | unsets[1] & (choice != 0) | unsets[2]


# Which components of the result are unset, given the arguments and which of theirs are.
UNSET: dict[str, UnsetRule] = {
    "bitselect": _unset_bitselect,
    "select": _follows(_select),
    "shuffle": _follows(_shuffle),
    "shuffle2": _follows(_shuffle2),
}
