"""From a teacher's functions to launches with known answers."""

from __future__ import annotations

import inspect
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.errors import ArgumentError
from .._base.words import counted, listed

Size = int | Sequence[int]
_USUAL_GROUP = 64
_EXAMPLE_SEED = 12


@dataclass(frozen=True)
class Case:
    """One launch. An array in both `inputs` and `expected` is updated in place."""

    size: Mapping[str, int]
    inputs: Mapping[str, Any]
    expected: Mapping[str, np.ndarray]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    defines: Mapping[str, Any]
    label: str  # the size, in words that the learner has met


@dataclass(frozen=True)
class Recipe:
    """How to make an exercise's cases. `sizes` keeps the teacher's order."""

    inputs: Callable[..., Mapping[str, Any]]
    reference: Callable[..., Mapping[str, Any]]
    sizes: Sequence[Mapping[str, int]]
    local_size: Size | Callable[..., Size] | None
    global_size: Callable[..., Size] | None
    defines: Mapping[str, Any] | Callable[..., Mapping[str, Any]]
    starter: str

    def smallest_first(self) -> list[Mapping[str, int]]:
        return sorted(self.sizes, key=lambda size: math.prod(size.values()))

    def fresh(self, size: Mapping[str, int]) -> Case:
        return self._case(size, np.random.default_rng())

    def example(self, size: Mapping[str, int]) -> Case:
        """The same on every call."""
        return self._case(size, np.random.default_rng([_EXAMPLE_SEED, *size.values()]))

    def geometry(self, size: Mapping[str, int]) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
        """The global size, rounded up to whole groups, and the local size."""
        wanted = as_tuple(evaluate(self.global_size, size) or tuple(size.values()))
        if self.local_size is None:
            return wanted, None
        group = as_tuple(evaluate(self.local_size, size))
        if len(wanted) < len(group) or (self.global_size and len(wanted) > len(group)):
            raise ArgumentError(
                f"The exercise's local_size {group} and global size {wanted} have different "
                "numbers of dimensions. Change local_size, or pass global_size=."
            )
        return tuple(-(-n // g) * g for n, g in zip(wanted, group, strict=False)), group

    def _case(self, size: Mapping[str, int], rng: np.random.Generator) -> Case:
        inputs = _by_name(self.inputs(rng, *size.values()), "inputs", '{"a": rng.random(n)}')
        answer = evaluate(self.reference, {**size, **copies(inputs)})
        outputs = _by_name(answer, "reference", '{"out": 2 * a}')
        expected = {name: np.atleast_1d(np.asarray(value)) for name, value in outputs.items()}
        for name in expected.keys() & inputs.keys():
            if np.shape(inputs[name]) != expected[name].shape:
                raise ArgumentError(
                    f"The exercise's inputs give {name} the shape {np.shape(inputs[name])}, but "
                    f"its reference gives {expected[name].shape}."
                )
        defines, label = evaluate(self.defines, size), self._label(size, expected)
        return Case(size, inputs, expected, *self.geometry(size), defines, label)

    def _label(self, size: Mapping[str, int], expected: Mapping[str, np.ndarray]) -> str:
        words = {name: f"{name} = {value}" for name, value in size.items()}
        unmet = self.starter and not re.search(r"\bn\b", self.starter)
        if unmet and all(array.shape == (size.get("n"),) for array in expected.values()):
            words["n"] = counted(size["n"], "element")
        return ", ".join(words.values())


def copies(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: v.copy() if isinstance(v, np.ndarray) else v for name, v in values.items()}


def evaluate(setting: Any, known: Mapping[str, Any]) -> Any:
    """A setting is a value, or a function that takes what it needs by name."""
    if not callable(setting):
        return setting
    parameters = inspect.signature(setting).parameters.values()
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        return setting(**known)
    if unknown := [p.name for p in parameters if p.name not in known and p.default is p.empty]:
        raise ArgumentError(
            f"A function of the exercise takes {listed(unknown)}, but it can have only "
            f"{listed(known)}."
        )
    return setting(**{p.name: known[p.name] for p in parameters if p.name in known})


def as_tuple(size: Size) -> tuple[int, ...]:
    return tuple(int(n) for n in np.atleast_1d(size))


def size_names(inputs: Callable[..., Any]) -> list[str]:
    names = list(inspect.signature(inputs).parameters)[1:]
    if not names:
        raise ArgumentError("inputs must take a random generator and a size: lambda rng, n: {...}")
    return names


def named_size(names: Sequence[str], size: Size) -> dict[str, int]:
    numbers = np.atleast_1d(size)
    if numbers.shape != (len(names),) or numbers.dtype.kind not in "iu" or (numbers < 0).any():
        raise ArgumentError(f"The size {size!r} should be a whole number for {listed(names)}.")
    return dict(zip(names, as_tuple(size), strict=True))


def awkward_sizes(dimensions: int, local_size: Size | None) -> list[tuple[int, ...]]:
    """1, small primes, one more than a group, a larger prime along each axis, and whole groups."""
    filler = _USUAL_GROUP if dimensions == 1 else 8
    group = (*as_tuple(local_size or ()), *[filler] * dimensions)[:dimensions]
    sizes = [
        (1,) * dimensions,
        tuple(itertools.islice(itertools.cycle([7, 3, 5]), dimensions)),
        tuple(g + 1 for g in group),
        *(
            tuple(_prime_above(2 * g) if axis == long else 3 for axis, g in enumerate(group))
            for long in range(dimensions)
        ),
        (2 * group[0], *group[1:]),
    ]
    return list(dict.fromkeys(sizes[::-1]))[::-1]


def _prime_above(floor: int) -> int:
    return next(n for n in itertools.count(floor + 1) if all(n % d for d in range(2, n)))


def _by_name(result: Any, function: str, example: str) -> Mapping[str, Any]:
    if not isinstance(result, Mapping) or (function == "reference" and not result):
        raise ArgumentError(
            f"The exercise's {function} must return a dict by parameter name, such as {example}."
        )
    return result
