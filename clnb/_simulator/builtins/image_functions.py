"""read_image, write_image and the queries, which tell observers of each pixel that they touch.

A pixel outside is an "out-of-bounds" fault, whose `pixel` fact has one row for each coordinate.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..._base.image_codes import ORDERS, TYPES
from ..events import Access
from ..regions import Region
from ..values import Unsupported, pick, spread
from .arrays import Array
from .call import Builtin, Call
from .conversions import convert
from .image import SimulatedImage
from .sampling import SamplerSettings, blend, taps

_RESULTS = {"f": "f4", "h": "f2", "i": "i4", "ui": "u4"}
_EXTRAS = "an image with mipmaps, or with several samples in a pixel"


def _images(call: Call, handle: Array) -> Iterator[tuple[Region, Array]]:
    """The region of each image that some lanes name, with a mask of those lanes."""
    for address in np.unique(handle).tolist():
        region = call.context.launch.region_at(address)
        if region is None or region.image is None:
            raise Unsupported("an image that was not passed to the kernel")
        yield region, spread(handle == address, call.count)


def _read(suffix: str, call: Call, handle: Array, *rest: Array) -> Array:
    has_sampler = call.parameters[1].name == "sampler"
    if len(rest) != (2 if has_sampler else 1):
        raise Unsupported(_EXTRAS)
    *samplers, coordinates = (spread(x, call.count) for x in rest)
    result = np.zeros((4, call.count), _RESULTS[suffix])
    for region, lanes in _images(call, handle):
        image: SimulatedImage = region.image
        at = _coordinates(call, image, coordinates, call.unset[-1])
        _check_type(call, region, lanes, suffix)
        if not samplers:
            _touch(call, region, lanes, "read", at)
            np.copyto(result, convert(image.read(at), result.dtype), where=lanes)
            continue
        for bits in np.unique(rest[0]).tolist():
            chosen = lanes & (samplers[0] == bits)
            colour = _sample(call, region, chosen, SamplerSettings(bits), at)
            np.copyto(result, convert(colour, result.dtype), where=chosen)
    return result[0] if "depth" in call.parameters[0].name else result


def _sample(call: Call, region: Region, lanes: Array, sampler: SamplerSettings, at: Array) -> Array:
    image: SimulatedImage = region.image
    if problem := _misuse(call, sampler, at):
        what, cure = problem
        call.fault("sampler", lanes, region, what=f"reads {region.name} {what}", cure=cure)
    elif at.dtype.kind == "f":
        call.fault(
            "sampler",
            lanes & ~np.isfinite(at).all(0),
            region,
            what=f"reads {region.name} at a coordinate that is infinite or NaN",
            cure="Look for a division by zero where the coordinates are worked out.",
        )
    pixels = taps(image, sampler, at)
    for tap in pixels:
        needed = lanes if tap.weight is None else lanes & (tap.weight != 0)
        if sampler.addressing != "none" or problem:
            needed = needed & image.contains(tap.at)  # the border is no mistake
        _touch(call, region, needed, "read", tap.at)
    return blend(image, pixels)


def _misuse(call: Call, sampler: SamplerSettings, at: Array) -> tuple[str, str] | None:
    """What is undefined about this read, and the cure."""
    nearest = 'CLK_FILTER_NEAREST (filter="nearest" in clnb.sampler)'
    if at.dtype.kind != "f" and (sampler.normalized or sampler.repeats):
        edge = " and CLK_ADDRESS_CLAMP_TO_EDGE" if sampler.repeats else ""
        return (
            "at integer coordinates, with a sampler that needs floats from 0 to 1",
            f"Use CLK_NORMALIZED_COORDS_FALSE (normalized=False in clnb.sampler){edge}, or pass "
            "float coordinates divided by the image's size.",
        )
    if sampler.linear and call.name.endswith("i"):
        return f"with a linear filter, which {call.name} cannot apply", f"Use {nearest}."
    if sampler.linear and at.dtype.kind != "f":
        return (
            "at integer coordinates, with a linear filter that needs floats",
            f"Use {nearest}, or pass float coordinates: the centre of pixel x is x + 0.5f.",
        )
    if sampler.repeats and not sampler.normalized:
        return (
            "with a sampler that repeats but is not normalized",
            "Use CLK_NORMALIZED_COORDS_TRUE, and divide the coordinates by the image's size.",
        )
    return None


def _write(suffix: str, call: Call, handle: Array, coordinates: Array, *rest: Array) -> None:
    if len(rest) != 1:
        raise Unsupported(_EXTRAS)
    colour = np.broadcast_to(rest[0], (4, call.count))
    for region, lanes in _images(call, handle):
        image: SimulatedImage = region.image
        at = _coordinates(call, image, spread(coordinates, call.count), call.unset[1])
        if (origins := call.unset[2]) is not None:
            call.report_unset(np.broadcast_to(origins, colour.shape)[image.format.components])
        _check_type(call, region, lanes, suffix)
        stored = image.format.encode(convert(colour, image.format.colour_dtype))
        _touch(call, region, lanes, "write", at, stored.T)
        image.write(at[:, lanes], stored[lanes])


def _coordinates(call: Call, image: SimulatedImage, given: Array, origins: Array | None) -> Array:
    """The components that count: the fourth of an int4 never does, and may be unset."""
    if origins is not None:
        call.report_unset(np.atleast_2d(origins)[: len(image.size)], "index")
    return np.atleast_2d(given)[: len(image.size)]


def _check_type(call: Call, region: Region, lanes: Array, suffix: str) -> None:
    format = region.image.format
    if suffix.replace("h", "f") != format.suffix:
        call.fault(
            "image-type",
            lanes,
            region,
            what=f"applies {call.name} to {region.name}, which holds {format.type}",
            cure=f"Use {call.name.removesuffix(suffix)}{format.suffix}.",
        )


def _touch(
    call: Call, region: Region, lanes: Array, access: str, at: Array, values: Array | None = None
) -> None:
    image: SimulatedImage = region.image
    inside, size = image.contains(at), image.format.size
    offsets = image.index(at) * size
    facts = {"access": access, "size": size, "offsets": offsets, "pixel": at}
    call.fault("out-of-bounds", lanes & ~inside, region, **facts)
    if access == "write":
        call.context.launch.changes += 1
    if call.context.launch.watchers.access["image"] and (where := lanes & inside).any():
        some = call.lanes if where.all() else call.lanes.where(where)
        offsets = pick(offsets.astype(np.int64), where)
        values = None if values is None else pick(values, where)
        call.context.memory.tell(Access(call.site, some, access, region, size, offsets, values))


def _query(answer: Callable[[SimulatedImage], int | list[int]], call: Call, handle: Array) -> Array:
    found = [np.multiply.outer(answer(r.image), lanes) for r, lanes in _images(call, handle)]
    return np.add.reduce(found) if len(found) > 1 else found[0][..., :1]


_QUERIES: dict[str, Callable[[SimulatedImage], int | list[int]]] = {
    "get_image_width": lambda image: image.size[0],
    "get_image_height": lambda image: image.size[1],
    "get_image_depth": lambda image: image.size[2],
    "get_image_array_size": lambda image: image.size[-1],
    "get_image_dim": lambda image: [*image.size, 0] if len(image.size) == 3 else [*image.size],
    "get_image_channel_order": lambda image: ORDERS[image.format.order],
    "get_image_channel_data_type": lambda image: TYPES[image.format.type],
}

IMAGE_FUNCTIONS: dict[str, Builtin] = {
    **{f"read_image{s}": Builtin(partial(_read, s), takes_unset=True) for s in _RESULTS},
    **{f"write_image{s}": Builtin(partial(_write, s), takes_unset=True) for s in _RESULTS},
    **{name: Builtin(partial(_query, answer)) for name, answer in _QUERIES.items()},
}
