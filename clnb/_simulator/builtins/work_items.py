"""The functions that tell a work-item where it is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._clang import ir
from ..context import BatchContext
from ..lanes import SUB_GROUP_SIZE, Batch
from ..operations import Function
from ..values import Value, compact, join, scalar_type, split

# Gives an int, or an array with an entry for each of the batch's lanes.
Answer = Callable[[Batch, int], Any]


def _local_id(batch: Batch, dimension: int) -> Any:
    ids = batch.grid.local_id(np.arange(batch.grid.group_size))[dimension]
    return np.tile(ids, len(batch.groups))


def _group_id(batch: Batch, dimension: int) -> Any:
    return batch.grid.group_id(batch.groups)[dimension].repeat(batch.grid.group_size)


def _offset(batch: Batch, dimension: int) -> int:
    return batch.grid.offset[dimension] if batch.grid.offset else 0


def _position(batch: Batch, dimension: int) -> Any:
    first = _group_id(batch, dimension) * batch.grid.local_size[dimension]
    return first + _local_id(batch, dimension)


def _linear_id(batch: Batch, _: int) -> Any:
    sizes = batch.grid.global_size
    positions = [_position(batch, dimension) for dimension in range(len(sizes))]
    return np.ravel_multi_index(positions, sizes, order="F")


def _sub_groups(batch: Batch, _: int) -> int:
    return -(-batch.grid.group_size // SUB_GROUP_SIZE)


def _asks(name: str, answer: Answer, beyond: int) -> Callable[[ir.Instruction], Function]:
    def for_all(context: BatchContext, dimension: int, kind: Any) -> Value:
        found = context.ids.get((name, dimension))
        if found is None:
            batch = context.lanes.batch
            known = 0 <= dimension < len(batch.grid.global_size)
            found = np.asarray(answer(batch, dimension) if known else beyond, kind)
            found = found.flat[0] if found.min() == found.max() else found
            context.ids[name, dimension] = found
        return compact(context.lanes.of(found)) if found.ndim else found

    def make(instruction: ir.Instruction) -> Function:
        kind = scalar_type(instruction.type)

        def function(context: BatchContext, given: Value = np.int32(0)) -> Value:  # noqa: B008
            dimension, origin = split(given)
            if dimension.ndim == 0:
                return join(for_all(context, int(dimension), kind), origin)
            each = [for_all(context, one, kind) for one in range(4)]
            return join(np.choose(np.minimum(dimension.view(np.uint32), 3), each), origin)

        return function

    return make


# Each with what it gives for a dimension that the launch does not have.
_ANSWERS: dict[str, tuple[Answer, int]] = {
    "get_work_dim": (lambda batch, _: len(batch.grid.global_size), 0),
    "get_global_size": (lambda batch, d: batch.grid.global_size[d], 1),
    "get_local_size": (lambda batch, d: batch.grid.local_size[d], 1),
    "get_enqueued_local_size": (lambda batch, d: batch.grid.local_size[d], 1),
    "get_num_groups": (lambda batch, d: batch.grid.groups[d], 1),
    "get_global_offset": (_offset, 0),
    "get_global_id": (lambda batch, d: _position(batch, d) + _offset(batch, d), 0),
    "get_local_id": (_local_id, 0),
    "get_group_id": (_group_id, 0),
    "get_global_linear_id": (_linear_id, 0),
    "get_local_linear_id": (lambda batch, _: batch.local, 0),
    "get_sub_group_size": (lambda batch, _: batch.grid.sub_group_size(batch.local), 0),
    "get_max_sub_group_size": (lambda batch, _: min(batch.grid.group_size, SUB_GROUP_SIZE), 0),
    "get_num_sub_groups": (_sub_groups, 0),
    "get_enqueued_num_sub_groups": (_sub_groups, 0),
    "get_sub_group_id": (lambda batch, _: batch.local // SUB_GROUP_SIZE, 0),
    "get_sub_group_local_id": (lambda batch, _: batch.local % SUB_GROUP_SIZE, 0),
}

WORK_ITEMS = {name: _asks(name, answer, beyond) for name, (answer, beyond) in _ANSWERS.items()}
