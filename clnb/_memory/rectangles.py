"""Describe a copy between two strided views as one OpenCL rectangle, where that is possible."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_LARGEST_SPAN = 1 << 31  # NVIDIA refuses a rectangle whose pitches reach this


@dataclass(frozen=True)
class BufferLayout:
    """Where a view's elements lie in its buffer, in bytes."""

    offset: int
    strides: tuple[int, ...]


def dense(shape: Sequence[int], itemsize: int) -> BufferLayout:
    strides = [itemsize]
    for length in reversed(shape[1:]):
        strides.insert(0, strides[0] * length)
    return BufferLayout(0, tuple(strides[: len(shape)]))


class Rectangle(NamedTuple):
    region: tuple[int, ...]  # x first, and x in bytes. One number is a plain run of bytes
    target_pitches: tuple[int, ...]
    source_pitches: tuple[int, ...]


def rectangle(
    shape: Sequence[int], itemsize: int, target: BufferLayout, source: BufferLayout
) -> Rectangle | None:
    """None if the views run backwards, are transposed, have too many levels or span too much."""
    region, pitches = [itemsize], [[1, 1]]
    for axis in reversed(range(len(shape))):
        strides = [target.strides[axis], source.strides[axis]]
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
    outer = pitches[1:]
    return Rectangle(tuple(region), tuple(p for p, _ in outer), tuple(p for _, p in outer))
