"""The instructions without effects, each as a function on values."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from .._clang import ir
from .._clang.ir_types import ArrayType, PointerType, StructType, VectorType
from .numbers import Function, converter, divide, on_unsigned, remainder, shift_right
from .values import (
    Unsupported,
    Value,
    all_set,
    compact,
    components,
    either,
    is_shared,
    reinterpret,
    scalar_type,
    spread,
)

Rule = Callable[[list[Value], list[Value | None]], Value]


def any_operand(values: list[Value], origins: list[Value | None]) -> Value:
    return reduce(either, origins)


@dataclass(frozen=True)
class Operation:
    function: Function
    unset: Rule = any_operand  # gives the result's origin from the operands and theirs


def operation(instruction: ir.Instruction) -> Operation:
    opcode, operands = instruction.opcode, instruction.operands
    if opcode in _PLAIN:
        return _PLAIN[opcode]
    if opcode not in _MAKERS:
        raise Unsupported(f"the instruction {instruction.text.partition(', !')[0] or opcode}")
    return _MAKERS[opcode](instruction, scalar_type(operands[0].type))


def is_on_pointers(instruction: ir.Instruction) -> bool:
    """Whether it compares two pointers, or subtracts them, which clang does as integers."""
    if instruction.opcode == "sub":
        return (instruction.name or "").startswith("sub.ptr.sub")
    return instruction.opcode == "icmp" and isinstance(instruction.operands[0].type, PointerType)


def choose(condition: Value, yes: Value, no: Value) -> Value:
    if condition.ndim == 0:
        return yes if condition else no
    return np.where(condition, yes, no)


def full_origins(values: list[Value], origins: list[Value | None]) -> list[Value]:
    """With as many components as the values have, and zeros in place of None."""
    pairs = zip(values, origins, strict=True)
    return [all_set(value) if origin is None else origin for value, origin in pairs]


def _moves(function: Function, data: int) -> Operation:
    """The first `data` operands are only moved about, as the others say."""

    def unset(values: list[Value], origins: list[Value | None]) -> Value:
        moved = function(*full_origins(values[:data], origins[:data]), *values[data:])
        return reduce(either, origins[data:], moved)

    return Operation(function, unset)


def _decided_by(word: int) -> Rule:
    """`x & 0` and `x | -1` do not depend on x. Clang makes a choice between vectors from them."""

    def unset(values: list[Value], origins: list[Value | None]) -> Value:
        (a, b), (first, second) = values, full_origins(values, origins)
        deciding = a.dtype.type(word)
        return np.maximum(
            first * ((b != deciding) | (second != 0)), second * ((a != deciding) | (first != 0))
        )

    return unset


def _select_unset(values: list[Value], origins: list[Value | None]) -> Value:
    return either(choose(values[0], *full_origins(values[1:], origins[1:])), origins[0])


_ORDERS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_ORDERED = {
    **_ORDERS,
    "ne": lambda a, b: (a < b) | (a > b),
    "rd": lambda a, b: (a == a) & (b == b),
}
_OPPOSITES = {"eq": "ne", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "no": "rd"}


def _compare_integers(instruction: ir.Instruction, kind: Any) -> Operation:
    predicate = instruction.flags[-1]
    compare = _ORDERS[predicate[-2:]]
    return Operation(on_unsigned(compare, kind, True) if predicate[0] == "u" else compare)


def _compare_floats(instruction: ir.Instruction, kind: Any) -> Operation:
    """A predicate that starts with "u" is also true if either operand is NaN."""
    predicate = instruction.flags[-1]
    if predicate == "une":
        return Operation(operator.ne)
    if predicate[0] == "o":
        return Operation(_ORDERED[predicate[1:]])
    opposite = _ORDERED[_OPPOSITES[predicate[1:]]]
    return Operation(lambda a, b: ~opposite(a, b))


def _cast(instruction: ir.Instruction, kind: Any) -> Operation:
    opcode, to = instruction.opcode, scalar_type(instruction.type)
    if kind is np.bool_ and opcode in ("sext", "sitofp"):
        return Operation(lambda a: -to(a))
    if to is np.bool_:
        return Operation(lambda a: a & 1 != 0)
    return Operation(converter(kind, to, unsigned=opcode in ("zext", "uitofp", "inttoptr")))


def _bitcast(instruction: ir.Instruction, kind: Any) -> Operation:
    to, count = scalar_type(instruction.type), components(instruction.type)
    if np.bool_ in (kind, to):
        raise Unsupported("a vector of bool")
    before, after = np.dtype(kind).itemsize, np.dtype(to).itemsize

    def unset(values: list[Value], origins: list[Any]) -> Value:
        origin = np.atleast_2d(origins[0]).repeat(before, axis=0)
        return origin.reshape(count or 1, after, -1).max(axis=1)

    return Operation(lambda a: reinterpret(a, to, count), unset)


def _extract(vector: Value, index: Value) -> Value:
    if is_shared(index):
        return compact(vector[index.item(0) % len(vector)])
    return spread(vector, len(index))[index % len(vector), np.arange(len(index))]


def _insert(vector: Value, item: Value, index: Value) -> Value:
    if index.ndim:
        return np.where(np.arange(len(vector))[:, None] == index % len(vector), item, vector)
    made = vector.repeat(item.size, axis=1) if vector.shape[1] == 1 else vector.copy()
    made[int(index) % len(vector)] = item
    return made


def shuffle_mask(instruction: ir.Instruction) -> list[int | None]:
    mask = instruction.operands[2]
    if isinstance(mask, ir.Aggregate):
        return [int(one.value) if isinstance(one, ir.Number) else None for one in mask.items]
    return [0 if isinstance(mask, ir.Zero) else None] * components(mask.type)


def _shuffle(instruction: ir.Instruction, kind: Any) -> Operation:
    """A component that the mask leaves open is zero, and counts as set."""
    width = components(instruction.operands[0].type)
    mask = shuffle_mask(instruction)
    rows = np.array([2 * width if row is None else row for row in mask])

    def function(a: Value, b: Value, _: Value) -> Value:
        both = np.zeros((2 * width + 1, max(a.shape[1], b.shape[1])), a.dtype)
        both[:width], both[width:-1] = a, b
        return both[rows]

    return _moves((lambda a, b, _: a[rows]) if rows.max() < width else function, 2)


def element_steps(instruction: ir.Instruction) -> tuple[int, list[tuple[ir.Value, int, int]]]:
    """What a getelementptr adds: fixed bytes, and each index with its stride and its bound."""
    fixed, inside = 0, instruction.element
    steps = [(index, inside.size, 0) for index in instruction.operands[1:2]]
    for index in instruction.operands[2:]:
        if isinstance(inside, StructType) and isinstance(index, ir.Number):
            fixed += inside.offsets[int(index.value)]
            inside = inside.fields[int(index.value)]
        elif isinstance(inside, ArrayType | VectorType):
            steps.append((index, inside.element.size, inside.count))
            inside = inside.element
    return fixed, steps


def advance(stride: int) -> Operation:
    step = np.int64(stride)

    def function(at: Value, index: Value) -> Value:
        return at + (index * step if index.ndim else int(index) * step)

    return Operation(operator.add if stride == 1 else function)


def advance_within(stride: int, count: int) -> Operation:
    """To a component of a vector. An index that is too large never reaches the next vector."""
    move = advance(stride).function
    return Operation(lambda at, index: move(at, index % count))


def resize(count: int) -> Operation:
    """Between vectors of three and of four."""
    return _moves(lambda a: np.vstack([a, np.zeros_like(a[:1])])[:count], 1)


take = _moves(_extract, 1)


_PLAIN = {
    **dict.fromkeys(("add", "fadd"), Operation(operator.add)),
    **dict.fromkeys(("sub", "fsub"), Operation(operator.sub)),
    **dict.fromkeys(("mul", "fmul"), Operation(operator.mul)),
    **dict.fromkeys(("freeze", "addrspacecast"), Operation(lambda a: a)),
    "fdiv": Operation(operator.truediv),
    "sdiv": Operation(divide),
    "srem": Operation(remainder),
    "frem": Operation(np.fmod),
    "fneg": Operation(operator.neg),
    "shl": Operation(operator.lshift),
    "ashr": Operation(operator.rshift),
    "and": Operation(operator.and_, _decided_by(0)),
    "or": Operation(operator.or_, _decided_by(-1)),
    "xor": Operation(operator.xor),
    "select": Operation(choose, _select_unset),
    "extractelement": take,
    "insertelement": _moves(_insert, 2),
}

_MAKERS: dict[str, Callable[[ir.Instruction, Any], Operation]] = {
    **dict.fromkeys(("trunc", "zext", "sext", "fptrunc", "fpext", "uitofp", "sitofp"), _cast),
    **dict.fromkeys(("ptrtoint", "inttoptr"), _cast),
    "lshr": lambda instruction, kind: Operation(shift_right(kind)),
    "udiv": lambda instruction, kind: Operation(on_unsigned(operator.floordiv, kind)),
    "urem": lambda instruction, kind: Operation(on_unsigned(operator.mod, kind)),
    "icmp": _compare_integers,
    "fcmp": _compare_floats,
    "bitcast": _bitcast,
    "shufflevector": _shuffle,
}
