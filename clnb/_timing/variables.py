"""The variables through which a function can reach arrays, found before it runs."""

from __future__ import annotations

import dis
import functools
import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .._base.errors import is_library
from .weak_arrays import Array

_MOST_OBJECTS = 20_000
_MOST_ITEMS = 256  # of one list or dict
_UNSET = object()


@dataclass(frozen=True, eq=False)
class Variable:
    """A name in a namespace, an attribute, an item of a list or a dict, or a closure's cell."""

    holder: Any
    key: Any = None

    def get(self) -> Any:
        try:
            is_cell = isinstance(self.holder, CellType)
            return self.holder.cell_contents if is_cell else self.holder[self.key]
        except (LookupError, ValueError):
            return _UNSET

    def set(self, value: Any) -> None:
        """One that has been deleted stays so."""
        if (now := self.get()) is value or now is _UNSET or value is _UNSET:
            return
        if isinstance(self.holder, CellType):
            self.holder.cell_contents = value
        else:
            self.holder[self.key] = value


def reachable(fn: object) -> tuple[list[Array], list[Variable]]:
    """The arrays, and the variables that hold them. For a cell, also all that it assigns to."""
    arrays: list[Array] = []
    variables = list(_assigned_by_cell(fn))
    seen: dict[int, object] = {}
    waiting = deque([fn])
    while waiting and len(seen) < _MOST_OBJECTS:
        value = waiting.popleft()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, Array):
            arrays.append(value)
            continue
        for part in _parts(value):
            if isinstance(part, Variable):
                variables += [part] * _holds_arrays(part.get())
                part = part.get()
            waiting.append(part)
    return arrays, variables


def _holds_arrays(value: object) -> bool:
    items = value[:_MOST_ITEMS] if isinstance(value, tuple | list) else [value]
    return any(isinstance(item, Array) for item in items)


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, FunctionType):
        if not is_library(value.__code__.co_filename):
            yield from (Variable(value.__globals__, name) for name in _names(value.__code__))
        yield from map(Variable, value.__closure__ or ())
        yield from (value.__defaults__, value.__kwdefaults__)
    elif isinstance(value, MethodType):
        yield from (value.__self__, value.__func__)
    elif isinstance(value, functools.partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, tuple):
        yield from value[:_MOST_ITEMS]
    elif isinstance(value, list | dict):
        keys = value if isinstance(value, dict) else range(len(value))
        yield from [Variable(value, key) for key in itertools.islice(keys, _MOST_ITEMS)]
    elif not isinstance(value, ModuleType | type) and _is_users(type(value)):
        yield getattr(value, "__dict__", None)
        yield from (v for v in vars(type(value)).values() if isinstance(v, FunctionType))


def _is_users(kind: type) -> bool:
    functions = [value for value in vars(kind).values() if isinstance(value, FunctionType)]
    return not functions or not all(is_library(f.__code__.co_filename) for f in functions)


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _assigned_by_cell(fn: object) -> Iterator[Variable]:
    if isinstance(fn, FunctionType):
        steps = dis.get_instructions(fn)
        for name in {step.argval for step in steps if step.opname == "STORE_NAME"}:
            yield Variable(fn.__globals__, name)
