"""Samplers: which pixels a read blends, by the specification's rules for addressing and filters."""

import itertools
from dataclasses import dataclass

import numpy as np

from ..._base.image_codes import ADDRESSING_BITS, FILTER_BITS
from .arrays import Array
from .image import SimulatedImage

_FAR = 2.0**31  # beyond every image, and still an integer that NumPy can hold


def sampler_bits(normalized: bool, addressing: str, filter: str) -> int:
    return normalized | ADDRESSING_BITS[addressing] | FILTER_BITS[filter]


class SamplerSettings:
    def __init__(self, bits: int) -> None:
        modes = {code: name for name, code in ADDRESSING_BITS.items()}
        self.addressing = modes.get(bits & 14, "none")
        self.repeats = self.addressing.endswith("repeat")
        self.normalized = bool(bits & 1)
        self.linear = bool(bits & FILTER_BITS["linear"])


@dataclass(frozen=True)
class Tap:
    """One of the pixels that each lane's read blends."""

    at: Array
    weight: Array | None = None  # None if it is the only one


def taps(image: SimulatedImage, sampler: SamplerSettings, coordinates: Array) -> list[Tap]:
    """`coordinates` has a row for each of the image's sizes."""
    if coordinates.dtype.kind != "f" and (sampler.normalized or sampler.linear or sampler.repeats):
        coordinates = coordinates.astype(np.float32)
    linear = sampler.linear and image.format.suffix == "f"
    axes = [
        _along_axis(coordinates[axis], size, sampler, linear)
        for axis, size in enumerate(image.size)
    ]
    found = []
    for corner in itertools.product(*axes):
        places, weights = zip(*corner, strict=True)
        weight = np.prod(np.broadcast_arrays(*weights), 0) if linear else None
        found.append(Tap(np.stack(places), weight))
    return found


def blend(image: SimulatedImage, pixels: list[Tap]) -> Array:
    if pixels[0].weight is None:
        return image.read(pixels[0].at)
    return np.add.reduce([image.read(tap.at) * tap.weight for tap in pixels])


def _along_axis(
    u: Array, size: int, sampler: SamplerSettings, linear: bool
) -> list[tuple[Array, Array]]:
    """The one or two positions that a coordinate reads, each with its weight."""
    if sampler.addressing == "repeat":
        u = u - np.floor(u)
    elif sampler.addressing == "mirrored_repeat":
        u = np.abs(u - 2 * np.rint(u / 2))
    if sampler.normalized or sampler.repeats:
        u = u * size
    if not linear:
        return [(_addressed(_whole(u), size, sampler), np.ones(1, np.float32))]
    u = u - 0.5
    first, part = _whole(u), u - np.floor(u)
    return [
        (_addressed(first, size, sampler), 1 - part),
        (_addressed(first + 1, size, sampler), part),
    ]


def _whole(u: Array) -> Array:
    if u.dtype.kind == "f":
        u = np.fmin(np.fmax(np.floor(u), -_FAR), _FAR)
    return u.astype(np.int64)


def _addressed(position: Array, size: int, sampler: SamplerSettings) -> Array:
    if sampler.addressing == "repeat":
        return position % size
    if sampler.addressing in ("clamp_to_edge", "mirrored_repeat"):
        return np.clip(position, 0, size - 1)
    return position
