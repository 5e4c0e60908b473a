"""What a warp's memory accesses would cost on a GPU."""

from __future__ import annotations

import operator
from dataclasses import dataclass, fields

import numpy as np

from .._base.errors import ArgumentError
from .lockstep import label

_LARGEST_SETTING = 1024
_WIDEST_ACCESS = 16  # bytes; a GPU moves a larger struct in pieces of this size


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


# In each function below, `request` numbers from 0 the accesses that a warp makes together, which
# are all of one size. The result has an entry for each request.


def distinct_units(
    request: np.ndarray, offset: np.ndarray, size: np.ndarray, unit: int
) -> np.ndarray:
    """How many different aligned blocks of `unit` bytes each request touches."""
    order = np.lexsort((offset, request))
    request, first, last = request[order], offset[order] // unit, (offset + size - 1)[order] // unit
    follows = np.flatnonzero(request[1:] == request[:-1]) + 1
    first[follows] = np.maximum(first[follows], last[follows - 1] + 1)
    return np.bincount(request, weights=last - first + 1).astype(np.int64)


def bank_conflicts(
    request: np.ndarray, lane: np.ndarray, offset: np.ndarray, size: np.ndarray, model: Model
) -> np.ndarray:
    """The most different words that each request asks of one bank at once."""
    size = np.minimum(size, _WIDEST_ACCESS)
    # The banks serve as many work-items at once as fill them: half a warp of doubles, say.
    padded = np.maximum(2 ** np.ceil(np.log2(size)).astype(np.int64), model.bank_bytes)
    serving = label(request, lane // np.maximum(model.banks * model.bank_bytes // padded, 1))

    first = offset // model.bank_bytes
    counts = (offset + size - 1) // model.bank_bytes - first + 1
    access = np.repeat(np.arange(len(first)), counts)
    word = first[access] + np.arange(len(access)) - np.repeat(np.cumsum(counts) - counts, counts)
    _, once = np.unique(label(serving[access], word), return_index=True)  # a broadcast is free
    access, word = access[once], word[once]
    return _largest_crowd(request[access], label(serving[access], word % model.banks))


def contention(request: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The most work-items in each request that use one address."""
    return _largest_crowd(request, label(request, offset))


def _largest_crowd(request: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    largest = np.zeros(request.max(initial=-1) + 1, np.int64)
    np.maximum.at(largest, request, np.bincount(crowd)[crowd])
    return largest
