"""What a warp's memory accesses would cost on a GPU."""

import operator
from dataclasses import dataclass, fields
from functools import cache

import numpy as np

from .._base.errors import ArgumentError

_LARGEST_SETTING = 1024
_VALUE_BITS = 37  # of a sort key; the request has the rest
WIDEST_ACCESS = 16  # bytes


@dataclass(frozen=True)
class Model:
    """The GPU that a trace imagines."""

    warp_size: int = 32
    sector_bytes: int = 32
    banks: int = 32
    bank_bytes: int = 4

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
            if not whole or not 1 <= value <= _LARGEST_SETTING:
                raise ArgumentError(
                    f"{field.name} must be a whole number from 1 to {_LARGEST_SETTING}, "
                    f"not {value!r}."
                )
            object.__setattr__(self, field.name, operator.index(value))


@cache
def pieces(size: int, align: int) -> tuple[tuple[int, int], ...]:
    """The start and size of each access with which a GPU moves `size` bytes.

    One access has 1, 2, 4, 8 or 16 bytes, and the compiler must know that its address is a multiple
    of that. An `align` of 0 is for what is always one access: an atomic or a pixel.
    """
    if not align:
        return ((0, size),)
    found, start = [], 0
    while start < size:
        width = min(align, WIDEST_ACCESS, 1 << (size - start).bit_length() - 1)
        found.append((start, width))
        start += width
    return tuple(found)


# In each function below, `request` numbers from 0, in rising order, the accesses that a warp makes
# together, which are all of `size` bytes. The result has an entry for each request.


def distinct_units(request: np.ndarray, offset: np.ndarray, size: int, unit: int) -> np.ndarray:
    """How many different aligned blocks of `unit` bytes each request touches."""
    offset = _sorted_within(request, offset)
    first, last = offset // unit, (offset + size - 1) // unit
    follows = request[1:] == request[:-1]
    np.maximum(first[1:], last[:-1] + 1, out=first[1:], where=follows)
    return np.add.reduceat(last - first + 1, run_starts(request))


def bank_conflicts(
    request: np.ndarray, lane: np.ndarray, offset: np.ndarray, size: int, model: Model
) -> np.ndarray:
    """The most different words that each request asks of one bank at once."""
    # The banks serve as many work-items at once as fill them: half a warp of doubles, say.
    padded = max(size, model.bank_bytes)
    serving = numbered(request, lane // max(model.banks * model.bank_bytes // padded, 1))

    word = offset // model.bank_bytes
    counts = (offset + size - 1) // model.bank_bytes - word + 1
    if counts.max() > 1:
        access = np.repeat(np.arange(len(word)), counts)
        word = word[access] + np.arange(len(access)) - (np.cumsum(counts) - counts)[access]
        request, serving = request[access], serving[access]
    word = _sorted_within(serving, word)
    once = run_starts(serving, word)  # a broadcast is free
    return _largest_crowd(request[once], serving[once], word[once] % model.banks)


def contention(request: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The most work-items in each request that use one address."""
    return _largest_crowd(request, request, offset)


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """Where each run of equal rows begins."""
    return np.flatnonzero(_changes(columns))


def numbered(*columns: np.ndarray) -> np.ndarray:
    """Number the runs of equal rows from 0."""
    return np.cumsum(_changes(columns)) - 1


def _changes(columns: tuple[np.ndarray, ...]) -> np.ndarray:
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return changes


def _sorted_within(part: np.ndarray, values: np.ndarray) -> np.ndarray:
    """One sort of a joint key is many times faster than a sort by two columns."""
    half = 1 << _VALUE_BITS - 1
    key = (part << _VALUE_BITS) + values.clip(-half, half - 1) + half
    key.sort()
    return (key & 2 * half - 1) - half


def _largest_crowd(request: np.ndarray, part: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The most equal values in one part of each request."""
    crowds = run_starts(part, _sorted_within(part, values))
    return np.maximum.reduceat(np.diff(crowds, append=len(part)), run_starts(request[crowds]))
