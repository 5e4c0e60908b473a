"""An array as a launch left it: who wrote an element, and which elements are wrong."""

import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._base.display import Notice, Shown, announce
from .._base.errors import ArgumentError, Error
from .._base.words import did_you_mean, listed, size_text
from .._simulator.values import Array
from .arrays import Written
from .c_values import as_array, as_python, as_text
from .place import Id, id_of
from .recording import Recording
from .stores import Store


@dataclass(frozen=True, repr=False)
class Write:
    """The last write to an element. `work_item` is a global id, with x first."""

    element: str
    work_item: Id
    line: int
    file: str | None
    value: Any

    def __repr__(self) -> str:
        return (
            f"{self.element} = {as_text(self.value)}, written by work-item "
            f"{size_text(self.work_item)} on line {self.line}"
        ) + (f" of {self.file}" if self.file else "")


@dataclass(frozen=True, repr=False)
class Difference(Shown):
    """One array beside what was expected. The arrays have the shape of its elements."""

    name: str
    wrong: Array
    unwritten: Array
    actual: Array  # for a picture: of each element, its first wrong number, or else its first
    expected: Array
    sentences: list[str]
    first: Write | None


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """What `compare` gives."""

    differences: list[Difference]
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.wrong_ones

    @property
    def wrong(self) -> dict[str, Array]:
        """For each array, which of its elements are wrong."""
        return {one.name: one.wrong for one in self.differences}

    @property
    def first(self) -> Write | None:
        """The last write to the first wrong element, if there was one."""
        return self.wrong_ones[0].first if self.wrong_ones else None

    @property
    def wrong_ones(self) -> list[Difference]:
        return [one for one in self.differences if one.wrong.any()]

    def __bool__(self) -> bool:
        return self.ok

    def _ipython_display_(self) -> None:
        announce(Notice(repr(self), warning=not self.ok or bool(self.notes)))
        for difference in self.wrong_ones:
            announce(difference)


def array_named(recording: Recording, name: str) -> Written:
    arrays = recording.written.arrays
    if name not in arrays:
        raise ArgumentError(
            f"{recording.saved.name} has no array {name}.{did_you_mean(str(name), arrays)} "
            f"It has {listed(arrays) or 'none'}."
        )
    if not recording.finished:
        raise Error(f"The last writes to {name} are not known. {recording.why_unfinished}")
    return arrays[name]


def element_number(store: Store, index: Any) -> int:
    """From NumPy's index, or from the one number that the kernel uses."""
    try:
        given = [operator.index(n) for n in (index if np.ndim(index) else [index])]
    except TypeError:
        raise ArgumentError(f"An index is made of whole numbers, not {index!r}.") from None
    shape = (store.count,) if len(given) == 1 else store.shape
    if len(given) != len(shape) or not all(-m <= n < m for n, m in zip(given, shape, strict=True)):
        raise ArgumentError(f"{store.name} has the shape {store.shape}, so it has no {index}.")
    return int(np.ravel_multi_index(given, shape, mode="wrap")) if shape else 0


def element_name(store: Store, number: int) -> str:
    """As the kernel would write it."""
    index = [int(n) for n in np.unravel_index(number, store.shape)] if store.shape else []
    if store.space == "image":
        return f"pixel {size_text(index[::-1])} of {store.name}"
    if store.space == "local" or len(index) < 2:
        return store.name + "".join(f"[{n}]" for n in index)
    where = f"row {index[0]}, column {index[1]}" if len(index) == 2 else f"at {tuple(index)}"
    return f"{store.name}[{number}] ({where})"


def last_write(recording: Recording, written: Written, number: int, copy: int = 0) -> Write | None:
    store, line = written.store, int(written.lines[copy, number])
    if not line:
        return None
    data = written.data[copy, number * store.type.size :][: store.type.size]
    return Write(
        element_name(store, number),
        id_of(recording.grid, written.items[copy, number]),
        recording.outline.number(line),
        recording.outline.file(line),
        as_python(store.type, data, np.zeros(len(data), bool), recording.regions),
    )


def final_values(store: Store, data: Array) -> Array:
    """The elements in a row, from the bytes."""
    data = data.reshape(-1)[: store.count * store.type.size].reshape(-1, store.type.size)
    return as_array(store.type, data, np.zeros((len(data), store.type.size), bool), []).data


def difference(recording: Recording, name: str, given: Any, tolerance: float) -> Difference:
    written = array_named(recording, name)
    store = written.store
    if store.space == "local":
        raise ArgumentError(f"{name} is local, so each group has its own. Compare a global array.")
    actual = final_values(store, written.data)
    parts = _paired(actual, given := np.asarray(given))
    if parts is None:
        fields = f", with the fields {listed(actual.dtype.names)}" if actual.dtype.names else ""
        raise ArgumentError(
            f"{name} has the shape {store.shape + actual.shape[1:]}{fields}, but what you expect "
            f"has the shape {np.shape(given)}. Give numbers of the same shape."
        )
    if np.ndim(given) > 1 and np.ndim(given) == len(store.shape) and np.shape(given) != store.shape:
        raise ArgumentError(
            f"{name} has the shape {store.shape}, but what you expect has {np.shape(given)}."
        )
    bad = np.hstack([unlike(got, wanted, tolerance) for got, wanted in parts])
    wrong, column = np.asarray(bad.any(axis=1)), bad.argmax(axis=1)
    got, wanted = (
        np.hstack([part[side].astype(float) for part in parts])[np.arange(len(wrong)), column]
        for side in (0, 1)
    )
    unwritten, first = wrong & (written.lines[0] == 0), None
    sentences = [f"All {len(wrong):,} elements of {name} are right."]
    if wrong.any():
        number, count = int(wrong.argmax()), int(wrong.sum())
        first = last_write(recording, written, number)
        sides = [[x for part in parts for x in part[side][number].tolist()] for side in (0, 1)]
        now, right = (as_text(tuple(side) if len(side) > 1 else side[0]) for side in sides)
        sentences = [
            f"{count:,} of {len(wrong):,} elements of {name} {'is' if count == 1 else 'are'} wrong."
            + (f" Of these, {unwritten.sum():,} had no write." if unwritten.any() else ""),
            f"The first is {element_name(store, number)}. It is {now}, but should be {right}.",
        ]
    wrong, unwritten, got, wanted = (
        one.reshape(store.shape or 1) for one in (wrong, unwritten, got, wanted)
    )
    return Difference(name, wrong, unwritten, got, wanted, sentences, first)


def _paired(actual: Array, expected: Array) -> list[tuple[Array, Array]] | None:
    """The plain numbers of both, with a row for each element. None if they do not match."""
    if actual.dtype.names:
        if not set(actual.dtype.names) <= set(expected.dtype.names or ()):
            return None
        fields = [_paired(actual[name], expected[name]) for name in actual.dtype.names]
        return None if None in fields else [pair for one in fields for pair in one or ()]
    if expected.dtype.kind not in "biuf":
        return None
    actual = actual.reshape(len(actual), -1 if len(actual) else 1)
    if actual.shape[1] == 3 and expected.size == 4 * len(actual):  # with the padding of a float3
        expected = expected.reshape(-1, 4)[:, :3]
    if expected.ndim and expected.size != actual.size:
        return None
    return [(actual, np.resize(expected, actual.shape))]


def unlike(actual: Array, expected: Array, tolerance: float) -> Array:
    """Integers must be equal. A number near 0 is measured against the others, up to 1."""
    if actual.dtype.kind != "f":
        return actual != expected
    with np.errstate(all="ignore"):
        sizes = np.abs(expected.astype(float))
        floor = min(1.0, sizes[np.isfinite(sizes)].max(initial=0))
        near = np.abs(actual.astype(float) - expected) <= tolerance * np.maximum(sizes, floor)
    same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return ~(same | (near & np.isfinite(sizes)))


def first_unlike(written: Written, theirs: Array) -> str | None:
    """The first element in which the device's result is far from the simulator's."""
    store = written.store
    ours, theirs = final_values(store, written.data), np.ndarray(theirs.nbytes, np.uint8, theirs)
    if store.space == "image" or np.array_equal(theirs, written.data[0]):
        return None
    pairs = _paired(ours, final_values(store, theirs)) or []
    wrong = [unlike(one, other, 0.01).any(axis=1) for one, other in pairs]
    return element_name(store, int(np.any(wrong, axis=0).argmax())) if np.any(wrong) else None
