"""The wrappers of tensor_cores.h in which a whole warp shares matrices.

A matrix is dealt out in pieces of 8 x 8. Lane `i` holds row `i // 4` of each piece, in columns
`i % 4 * 2` and the next.
"""

from functools import partial

import numpy as np

from ..lanes import SUB_GROUP_SIZE
from ..values import Value, join
from .arrays import Array
from .call import Builtin, Call
from .teams import Teams


def _warps(call: Call) -> Teams:
    teams = Teams(call.lanes, SUB_GROUP_SIZE)
    call.fault(
        "collective",
        where=np.bincount(teams.team)[teams.team] < SUB_GROUP_SIZE,
        what=f"calls {call.name} without the rest of a full warp",
        cure=f"All {SUB_GROUP_SIZE} work-items of a warp must make the call together. Keep it "
        f"outside any if or loop that parts them, in a group whose size is a multiple of "
        f"{SUB_GROUP_SIZE}.",
    )
    return teams


def _halves(words: Array) -> Array:
    """Each component as its two halves, the low one first."""
    ends = np.stack([words & 0xFFFF, words >> 16], axis=1)
    return ends.reshape(-1, words.shape[-1]).astype(np.uint16).view(np.float16)


def _gather(teams: Teams, elements: Array, down: int) -> Array:
    """Each warp's matrix, from its lanes' elements. The pieces go `down` and then across."""
    pieces = teams.rows(elements, 0).reshape(-1, down, 2, teams.team[-1] + 1, 8, 4)
    return pieces.transpose(3, 1, 4, 0, 5, 2).reshape(pieces.shape[3], 8 * down, -1)


def _deal(teams: Teams, matrices: Array) -> Array:
    """The lanes' elements of matrices with eight columns: the opposite of `_gather`."""
    pieces = matrices.reshape(len(matrices), -1, SUB_GROUP_SIZE, 2).transpose(1, 3, 0, 2)
    return teams.at(pieces.reshape(-1, len(matrices), SUB_GROUP_SIZE), teams.position)


def _mma(call: Call, a: Array, b: Array, c: Array) -> Value:
    teams = _warps(call)
    # A lane holds part of a column of b, so this gathers its transpose.
    left, right = _gather(teams, _halves(a), 2), _gather(teams, _halves(b), 1)
    product = left.astype(np.float64) @ right.astype(np.float64).mT
    *of_factors, origins = call.unset
    if any(one is not None for one in of_factors):
        rows, columns = (
            _gather(teams, _for_each_half(one, len(words)), down).max(axis=-1, keepdims=True)
            for one, words, down in zip(of_factors, (a, b), (2, 1), strict=True)
        )
        spoiled = _deal(teams, np.maximum(rows, columns.mT))
        origins = spoiled if origins is None else np.maximum(spoiled, origins)
    return join((_deal(teams, product) + c).astype(np.float32), origins)


def _for_each_half(origins: Array | None, words: int) -> Array:
    origins = np.zeros(1, np.uint8) if origins is None else origins
    return np.broadcast_to(origins, (words, origins.shape[-1])).repeat(2, axis=0)


def _ldmatrix(transposed: bool, call: Call, row: Array) -> Value:
    teams = _warps(call)

    def dealt(eights: Array) -> Array:
        matrices = np.moveaxis(teams.rows(eights, 0), 0, -1).reshape(-1, 4, 8, 8)
        return _deal(teams, matrices.mT if transposed else matrices)

    bits, origins = call.load(row, np.uint16, 8, align=16)
    halves = dealt(bits).astype(np.uint32)
    if origins is not None:
        origins = dealt(np.broadcast_to(origins, bits.shape)).reshape(4, 2, -1).max(axis=1)
    return join(halves[0::2] | halves[1::2] << 16, origins)


TENSOR_CORES = {
    "mma_m16n8k16": Builtin(_mma, waits="sub-group", takes_unset=True),
    "ldmatrix_x4": Builtin(partial(_ldmatrix, False), waits="sub-group"),
    "ldmatrix_x4_trans": Builtin(partial(_ldmatrix, True), waits="sub-group"),
}
