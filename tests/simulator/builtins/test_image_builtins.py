"""Image reads, writes and queries, beside PoCL's: every format, kind and sampler."""

import functools
import itertools

import numpy as np
import pyopencl as cl
import pytest
from builtin_calls import agree
from builtin_runs import simulate
from engines import pocl

from clnb._base.image_codes import ORDERS, TYPES
from clnb._simulator.builtins.image import SimulatedImage
from clnb._simulator.builtins.pixel_formats import FORMATS, PixelFormat
from clnb._simulator.builtins.sampling import sampler_bits

SIZES = {"2d": (7, 5), "3d": (7, 5, 3)}
SCALARS = {"f": "float", "i": "int", "ui": "uint"}
ITEMS = 256
SAMPLERS = [
    (normalized, addressing, filter)
    for normalized in (False, True)
    for addressing in ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat")
    for filter in ("nearest", "linear")
    if normalized or "repeat" not in addressing
]


@functools.cache
def pocl_formats():
    found = cl.get_supported_image_formats(pocl().context, 0, cl.mem_object_type.IMAGE2D)
    codes = {(format.channel_order, format.channel_data_type) for format in found}
    return {(order, type) for order, type in FORMATS if (ORDERS[order], TYPES[type]) in codes}


@functools.cache
def pocl_kernel(source):
    return cl.Program(pocl().context, source).build().k


def to_pocl(argument):
    context, copy = pocl().context, cl.mem_flags.COPY_HOST_PTR
    if isinstance(argument, np.ndarray):
        return cl.Buffer(context, copy, hostbuf=argument)
    if isinstance(argument, tuple):
        normalized, addressing, filter = argument
        modes = getattr(cl.addressing_mode, addressing.upper())
        return cl.Sampler(context, normalized, modes, getattr(cl.filter_mode, filter.upper()))
    format = cl.ImageFormat(ORDERS[argument.format.order], TYPES[argument.format.type])
    description = cl.ImageDescriptor()
    description.image_type = getattr(cl.mem_object_type, f"IMAGE{len(argument.size)}D")
    description.shape, description.array_size = argument.size, 0
    description.pitches, description.num_mip_levels, description.num_samples = (0, 0), 0, 0
    description.buffer = None
    return cl.Image(context, copy, format, desc=description, hostbuf=argument.data)


def on_both(source, *arguments, items=ITEMS):
    """The last argument's contents after the simulator, and after PoCL."""
    theirs, last = [to_pocl(argument) for argument in arguments], arguments[-1]
    pocl_kernel(source)(pocl(), (items,), (1,), *theirs)
    ours = last.data if isinstance(last, SimulatedImage) else last
    wanted = np.empty_like(ours)
    if ours is last:
        cl.enqueue_copy(pocl(), wanted, theirs[-1])
    else:
        cl.enqueue_copy(pocl(), wanted, theirs[-1], origin=(0, 0, 0), region=last.size)
    arguments = [sampler_bits(*one) if isinstance(one, tuple) else one for one in arguments]
    assert not simulate(source, arguments, items).faults
    return ours, wanted


def random_image(kind="2d", order="RGBA", type="FLOAT"):
    format, rng = PixelFormat(order, type), np.random.default_rng(5)
    count = np.prod(SIZES[kind]) * format.words
    if format.dtype.kind == "f":
        words = rng.normal(size=count).astype(format.dtype)
    else:
        limits = np.iinfo(format.dtype)
        words = rng.integers(limits.min, limits.max, count, format.dtype, endpoint=True)
        words[:3] = limits.min, limits.max, 0
    return SimulatedImage(words.view("u1"), SIZES[kind], order=order, type=type)


def coordinate(kind):
    return "at[i]." + {2: "xy", 3: "xyzw"}[len(SIZES[kind])]


def every_pixel(kind):
    at = np.zeros((np.prod(SIZES[kind]), 4), "i4")
    at[:, : len(SIZES[kind])] = [place[::-1] for place in np.ndindex(SIZES[kind][::-1])]
    return at


def read_source(kind, suffix, scalar, sampler="sampler_t s, "):
    return f"""kernel void k(read_only image{kind}_t image, {sampler}global const {scalar}4 *at,
                             global {SCALARS[suffix]}4 *out) {{
        int i = get_global_id(0);
        out[i] = read_image{suffix}(image, {"s, " * bool(sampler)}{coordinate(kind)});
    }}"""


def write_source(kind, suffix):
    return f"""kernel void k(global const int4 *at, global const {SCALARS[suffix]}4 *colours,
                             write_only image{kind}_t image) {{
        int i = get_global_id(0);
        write_image{suffix}(image, {coordinate(kind)}, colours[i]);
    }}"""


def colours_for(format, count):
    rng = np.random.default_rng(2)
    if format.suffix != "f":
        bits = rng.integers(0, 2**32, (count, 4), "u4").view(format.colour_dtype)
        return bits >> rng.integers(0, 32, (count, 4)).astype(bits.dtype)
    colours = rng.uniform(-1.3, 1.3, (count, 4)).astype("f4")
    colours[:7] = np.array([0, 1, -1, 0.5, 2.5 / 255, 1e6, -np.inf])[:, None]
    return colours


# PoCL lists one-channel halves, but reads and writes garbage. test_image_formats.py has those.
SHARED_FORMATS = [
    (order, type)
    for order, type in FORMATS
    if order in ("R", "A", "RGBA", "BGRA", "ARGB") and "101010" not in type
    if type != "HALF_FLOAT" or order == "RGBA"
]


def test_the_formats_compared_are_all_of_pocls():
    assert pocl_formats() - set(SHARED_FORMATS) >= {("R", "HALF_FLOAT")}
    assert set(SHARED_FORMATS) <= pocl_formats()


@pytest.mark.parametrize(("order", "type"), SHARED_FORMATS)
def test_reading_each_format(order, type):
    image, at = random_image("2d", order, type), every_pixel("2d")
    out = np.zeros((len(at), 4), image.format.colour_dtype)
    source = read_source("2d", image.format.suffix, "int", sampler="")
    got, wanted = on_both(source, image, at, out, items=len(at))
    if order == "R" and image.format.suffix != "f":
        wanted[:, 3] = 1  # PoCL 3 gives 0, against the specification
    assert agree(got, wanted, ulps=1 if "NORM" in type else 0).all()


@pytest.mark.parametrize(("order", "type"), SHARED_FORMATS)
def test_writing_each_format(order, type):
    image, at = random_image("2d", order, type), every_pixel("2d")
    source, colours = write_source("2d", image.format.suffix), colours_for(image.format, len(at))
    got, wanted = on_both(source, at, colours, image, items=len(at))
    assert agree(got.view(image.format.dtype), wanted.view(image.format.dtype)).all()


@pytest.mark.parametrize("kind", SIZES)
def test_reading_and_writing_each_kind(kind):
    image, at = random_image(kind), every_pixel(kind)[::-1].copy()
    out = np.zeros((len(at), 4), "f4")
    got, wanted = on_both(read_source(kind, "f", "int", ""), image, at, out, items=len(at))
    assert (got == wanted).all() and (got[::-1].ravel() == image.data.view("f4")).all()
    got, wanted = on_both(write_source(kind, "f"), at, out[::-1] * 2, image, items=len(at))
    assert (got == wanted).all()


def coordinates_for(image, sampler):
    """Around the image and within it, on pixels' edges and centres and between them."""
    (normalized, addressing, _), rng = sampler, np.random.default_rng(4)
    size = np.array([*image.size, 1, 1, 1][:4])
    low, high = (0.5, size - 0.5) if addressing == "none" else (-2 * size, 3 * size)
    at = rng.uniform(low, np.maximum(high, low), (ITEMS, 4))
    at[::2] = rng.uniform(0.5, np.maximum(size - 0.5, 0.5), (ITEMS // 2, 4))
    at[: ITEMS // 3] = np.round(at[: ITEMS // 3] * 2) / 2
    if normalized:
        dimensions = len(image.size)
        at[:, :dimensions] /= size[:dimensions]
        if addressing == "none":  # rounding must not lead outside
            at[:, :dimensions] = at[:, :dimensions] * 0.999 + 0.0005
    return at.astype("f4")


@pytest.mark.parametrize("sampler", SAMPLERS, ids=str)
@pytest.mark.parametrize("kind", SIZES)
def test_each_sampler(kind, sampler):
    image, out = random_image(kind), np.zeros((ITEMS, 4), "f4")
    at = coordinates_for(image, sampler)
    source = read_source(kind, "f", "float")
    got, wanted = on_both(source, image, sampler, at, out)
    assert np.allclose(got, wanted, rtol=0, atol=1e-5 if "linear" in sampler else 0)


@pytest.mark.parametrize(
    ("scalar", "sampler", "type"),
    [
        (scalar, sampler, type)
        for scalar, sampler in itertools.product(("int", "float"), SAMPLERS)
        for type in ("UNORM_INT8", "SIGNED_INT16", "UNSIGNED_INT32")
        if "nearest" in sampler and (scalar == "float" or not sampler[0])
    ],
    ids=str,
)
def test_integer_coordinates_and_integer_pixels(scalar, sampler, type):
    image = random_image("2d", "RGBA", type)
    at = coordinates_for(image, sampler).astype(f"{scalar[0]}4")
    source = read_source("2d", image.format.suffix, scalar)
    out = np.zeros((ITEMS, 4), image.format.colour_dtype)
    assert agree(*on_both(source, image, sampler, at, out), ulps=1).all()


@pytest.mark.parametrize("kind", SIZES)
def test_queries(kind):
    names = ["width", "height", "channel_order", "channel_data_type"]
    if kind == "3d":
        names.append("depth")
    values = [f"get_image_{name}(image)" for name in names]
    values += [f"get_image_dim(image).{c}" for c in {"2d": "xy", "3d": "xyzw"}[kind]]
    body = "".join(f"out[{number}] = {value};" for number, value in enumerate(values))
    source = f"kernel void k(read_only image{kind}_t image, global int *out) {{ {body} }}"
    image = random_image(kind, "BGRA", "SNORM_INT8")
    got, wanted = on_both(source, image, np.full(len(values), -1, "i4"), items=1)
    assert list(got) == list(wanted)
