"""An array as a launch left it, beside what was expected: which elements are wrong."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._base.display import Notice, Shown, announce
from .._base.errors import ArgumentError
from .._base.words import listed
from .._simulator.values import Array
from .arrays import FinalArray
from .c_values import as_array, as_text
from .elements import Write, array_named, element_name, last_write
from .recording import Recording
from .stores import Store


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
class OutputComparison(Shown):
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
    by_field = _fields_given(name, actual, given)
    parts = [
        pair
        for key, right in by_field.items()
        for pair in _checked(store, key, actual[key] if key else actual, np.asarray(right))
    ]
    bad = np.hstack([unlike(got, wanted, tolerance, magnitude(wanted)) for got, wanted in parts])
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
        named = ", ".join(by_field)
        subject = f"Its fields {named} are" if len(by_field) > 1 else f"Its field {named} is"
        sentences = [
            f"{count:,} of {len(wrong):,} elements of {name} {'is' if count == 1 else 'are'} wrong."
            + (f" Of these, {unwritten.sum():,} had no write." if unwritten.any() else ""),
            f"The first is {element_name(store, number)}. "
            f"{subject if named else 'It is'} {now}, but should be {right}.",
        ]
    wrong, unwritten, got, wanted = (
        one.reshape(store.shape or 1) for one in (wrong, unwritten, got, wanted)
    )
    return Difference(name, wrong, unwritten, got, wanted, sentences, first)


def _fields_given(name: str, actual: Array, given: Any) -> dict[str, Any]:
    """What is expected of each field that the learner names. Plain numbers have the field ""."""
    known = actual.dtype.names
    if not known:
        if isinstance(given, dict):
            raise ArgumentError(f"{name} has no fields. Give its right values as an array.")
        return {"": given}
    if not isinstance(given, dict):
        given = np.asarray(given)
        # Other fields, such as padding, may be there if none of the struct's is missing.
        names = given.dtype.names or ()
        given = {key: given[key] for key in (known if set(known) <= set(names) else names)}
    if not given or not set(given) <= set(known):
        raise ArgumentError(
            f"{name} has the fields {listed(known)}. Say which you mean, "
            f'as in .compare({name}={{"{known[0]}": expected}})'
        )
    return given


def _checked(store: Store, key: str, actual: Array, given: Array) -> list[tuple[Array, Array]]:
    parts = _paired(actual, given)
    if parts is None or (1 < given.ndim == len(store.shape) and given.shape != store.shape):
        name = f'{store.name}["{key}"]' if key else store.name
        raise ArgumentError(
            f"{name} has the shape {store.shape + actual.shape[1:]}, but what you expect has the "
            f"shape {given.shape}. Give numbers of the same shape."
        )
    return parts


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


def magnitude(values: Array) -> float:
    """What errors in values near 0 are measured against: 1, unless all the values are smaller."""
    sizes = np.abs(values.astype(float))
    return min(1.0, float(sizes[np.isfinite(sizes)].max(initial=0)))


def unlike(actual: Array, expected: Array, tolerance: float, floor: float) -> Array:
    """Integers must be equal. A NaN is right only where a NaN is expected."""
    if actual.dtype.kind != "f":
        return actual != expected
    with np.errstate(all="ignore"):
        sizes = np.abs(expected.astype(float))
        near = np.abs(actual.astype(float) - expected) <= tolerance * np.maximum(sizes, floor)
        same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return ~(same | (near & np.isfinite(sizes)))


def first_unlike(written: FinalArray, theirs: Array) -> str | None:
    """The first element in which the device's result is far from the simulator's."""
    store = written.store
    ours, theirs = final_values(store, written.data), np.ndarray(theirs.nbytes, np.uint8, theirs)
    if store.space == "image" or np.array_equal(theirs, written.data[0]):
        return None
    pairs = _paired(ours, final_values(store, theirs)) or []
    wrong = [unlike(one, other, 0.01, magnitude(other)).any(axis=1) for one, other in pairs]
    return element_name(store, int(np.any(wrong, axis=0).argmax())) if np.any(wrong) else None
