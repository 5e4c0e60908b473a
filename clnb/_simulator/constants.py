"""The values of constants, and the bytes that a variable starts with."""

from collections.abc import Callable

import numpy as np

from .._clang import ir
from .._clang.ir_types import ArrayType, StructType, VectorType
from .operations import element_steps, operation
from .values import Array, Unsupported, Value, scalar_type, zero

Addresses = Callable[[str], int]  # of globals, by name


def value_of(constant: ir.Value, addresses: Addresses) -> Value:
    kind = scalar_type(constant.type)
    if isinstance(constant, ir.Number):
        return kind(constant.value)
    if isinstance(constant, ir.Address):
        return kind(addresses(constant.name))
    if isinstance(constant, ir.Aggregate):
        return np.array([[value_of(item, addresses)] for item in constant.items], kind)
    if not isinstance(constant, ir.Expression):
        return zero(constant.type)
    instruction = constant.instruction
    if instruction.opcode != "getelementptr":
        operands = (value_of(operand, addresses) for operand in instruction.operands)
        return operation(instruction).function(*operands)
    fixed, steps = element_steps(instruction)
    moves = (value_of(index, addresses) * np.int64(stride) for index, stride, _ in steps)
    return sum(moves, value_of(instruction.operands[0], addresses) + np.int64(fixed))


def write_constant(into: Array, constant: ir.Value, addresses: Addresses) -> None:
    """`into` starts as zeros."""
    of = constant.type
    if isinstance(constant, ir.Zero | ir.Undefined):
        return
    if isinstance(constant, ir.String):
        into[: len(constant.data)] = np.frombuffer(constant.data, np.uint8)
    elif isinstance(of, StructType | ArrayType) and isinstance(constant, ir.Aggregate):
        for position, item in enumerate(constant.items):
            at = of.offsets[position] if isinstance(of, StructType) else position * of.element.size
            write_constant(into[at:], item, addresses)
    elif isinstance(of, VectorType) or not isinstance(constant, ir.Aggregate):
        data = value_of(constant, addresses).tobytes()
        into[: len(data)] = np.frombuffer(data, np.uint8)
    else:
        raise Unsupported("a constant of this form")
