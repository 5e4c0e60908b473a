"""The value of a `sampler_t` parameter."""

from dataclasses import dataclass

from ..._base.errors import ArgumentError
from ..._base.words import did_you_mean, listed

_ADDRESSING = {
    "none": 0x1130,
    "clamp_to_edge": 0x1131,
    "clamp": 0x1132,
    "repeat": 0x1133,
    "mirrored_repeat": 0x1134,
}
_FILTERS = {"nearest": 0x1140, "linear": 0x1141}


@dataclass(frozen=True)
class Sampler:
    normalized: bool
    addressing: str
    filter: str

    def codes(self) -> tuple[bool, int, int]:
        return self.normalized, _ADDRESSING[self.addressing], _FILTERS[self.filter]


def sampler(
    normalized: bool = False, addressing: str = "clamp_to_edge", filter: str = "nearest"
) -> Sampler:
    """How a kernel reads an image.

    `normalized` coordinates run from 0 to 1, not over pixels. `addressing` says what lies beyond
    the edge: "clamp_to_edge", "clamp" (zeros), "repeat", "mirrored_repeat" or "none". `filter` is
    "nearest", or "linear" to blend neighbours.
    """
    if normalized not in (True, False):
        raise ArgumentError(
            f"normalized is True or False, not {normalized!r}. Name the other settings, as in "
            'sampler(filter="linear").'
        )
    for name, value, choices in (
        ("addressing", addressing, _ADDRESSING),
        ("filter", filter, _FILTERS),
    ):
        if not isinstance(value, str) or value not in choices:
            hint = did_you_mean(str(value).lower(), choices)
            raise ArgumentError(
                f"{name} is {listed(map(repr, choices), 'or')}, not {value!r}.{hint}"
            )
    if addressing.endswith("repeat") and not normalized:
        raise ArgumentError(
            f"OpenCL defines addressing={addressing!r} only for coordinates from 0 to 1. "
            "Add normalized=True, and divide the coordinates by the image's size."
        )
    return Sampler(bool(normalized), addressing, filter)
