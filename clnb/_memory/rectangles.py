"""Describe a copy between two strided views as one OpenCL rectangle, where that is possible."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_LARGEST_SPAN = 1 << 31  # NVIDIA refuses a rectangle whose pitches reach this


@dataclass(frozen=True)
class Layout:
    """Where a view's elements lie in its buffer, in bytes."""

    offset: int
    strides: tuple[int, ...]


def dense(shape: Sequence[int], itemsize: int) -> Layout:
    strides = [itemsize]
    for length in reversed(shape[1:]):
        strides.insert(0, strides[0] * length)
    return Layout(0, tuple(strides[: len(shape)]))


def rectangle(
    shape: Sequence[int], itemsize: int, **ends: Layout
) -> tuple[tuple[int, ...], dict[str, Any]] | None:
    """The region, and each end's `NAME_origin` and `NAME_pitches` for `enqueue_copy`.

    A region of one number is a plain run of bytes. None means that the views run backwards, are
    transposed, have too many levels of gaps or span too much.
    """
    region, pitches = [itemsize], [[1] * len(ends)]
    for axis in reversed(range(len(shape))):
        strides = [end.strides[axis] for end in ends.values()]
        if shape[axis] == 1:
            continue
        if strides == [pitch * region[-1] for pitch in pitches[-1]]:
            region[-1] *= shape[axis]
        elif all(
            s >= p * region[-1] and s % p == 0 for s, p in zip(strides, pitches[-1], strict=True)
        ):
            region.append(shape[axis])
            pitches.append(strides)
        else:
            return None
    if len(region) > 3 or (region[1:] and max(pitches[-1]) * region[-1] >= _LARGEST_SPAN):
        return None
    where: dict[str, Any] = {}
    for which, (name, end) in enumerate(ends.items()):
        origin, rest = [], end.offset
        for level in reversed(pitches):
            steps, rest = divmod(rest, level[which])
            origin.append(steps)
        where[f"{name}_origin"] = tuple(reversed(origin))
        where[f"{name}_pitches"] = tuple(level[which] for level in pitches[1:])
    return tuple(region), where
