"""What PoCL cannot judge about images: its missing formats, pitches, and what observers hear."""

import numpy as np
import pytest
from builtin_runs import faults_of, simulate
from engines import Recorder

from clnb._simulator.builtins.image import SimulatedImage
from clnb._simulator.builtins.pixel_formats import FORMATS, PixelFormat
from clnb._simulator.builtins.sampling import sampler_bits

EDGE = sampler_bits(False, "clamp_to_edge", "nearest")


def read(image, at="(int2)0", sampler=EDGE, function="read_imagef", items=1, heard=None):
    out = np.zeros((items, 4), "f4")
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(read_only image{len(image.size)}d_t image, sampler_t s, global float4 *out) {{
        int i = get_global_id(0), never;
        out[i] = convert_float4({function}(image, {"s, " * (sampler is not None)}{at}));
    }}"""
    return out, simulate(source, [image, sampler or 0, out], items, heard=heard)


def pixel(order, type, words):
    return SimulatedImage(
        np.array(words, PixelFormat(order, type).dtype).view("u1"), order=order, type=type
    )


def ramp(**options):
    """4 × 3 pixels, each of which holds its number."""
    return SimulatedImage(np.arange(12, dtype="f4").view("u1"), (4, 3), order="R", **options)


@pytest.mark.parametrize(
    ("order", "type", "words", "colour", "border_alpha"),
    [
        ("R", "HALF_FLOAT", [1.5], [1.5, 0, 0, 1], 1),
        ("Rx", "FLOAT", [2], [2, 0, 0, 1], 0),
        ("A", "HALF_FLOAT", [2], [0, 0, 0, 2], 0),
        ("RG", "UNORM_INT16", [65535, 13107], [1, 0.2, 0, 1], 1),
        ("RGx", "FLOAT", [2, 3], [2, 3, 0, 1], 0),
        ("RA", "SNORM_INT8", [127, -127], [1, 0, 0, -1], 0),
        ("INTENSITY", "FLOAT", [2], [2, 2, 2, 2], 0),
        ("LUMINANCE", "UNORM_INT8", [51], [0.2, 0.2, 0.2, 1], 1),
        ("DEPTH", "FLOAT", [2], [2, 0, 0, 1], 1),
        ("ABGR", "UNORM_INT8", [0, 51, 102, 255], [1, 0.4, 0.2, 0], 0),
        ("RGB", "UNORM_SHORT_565", [0b11111_000010_00011], [1, 2 / 63, 3 / 31, 1], 1),
        ("RGBx", "UNORM_SHORT_555", [0b0_11111_00010_00011], [1, 2 / 31, 3 / 31, 1], 0),
        ("RGB", "UNORM_INT_101010", [1023 << 20 | 2 << 10 | 3], [1, 2 / 1023, 3 / 1023, 1], 1),
        ("RGBA", "UNORM_INT_101010_2", [1023 << 22 | 3 << 2 | 1], [1, 0, 3 / 1023, 1 / 3], 0),
        ("sRGB", "UNORM_INT8", [255, 128, 10], [1, 0.2158605, 0.00303527, 1], 1),
        ("sRGBx", "UNORM_INT8", [255, 128, 10, 0], [1, 0.2158605, 0.00303527, 1], 0),
        ("sRGBA", "UNORM_INT8", [255, 128, 0, 51], [1, 0.2158605, 0, 0.2], 0),
        ("sBGRA", "UNORM_INT8", [255, 128, 0, 51], [0, 0.2158605, 1, 0.2], 0),
    ],
)
def test_known_pixels(order, type, words, colour, border_alpha):
    clamp = sampler_bits(False, "clamp", "nearest")
    (inside, border), _ = read(pixel(order, type, words), "(int2)(i, 0)", clamp, items=2)
    assert np.allclose(inside, colour, rtol=1e-6, atol=0)
    assert list(border) == [0, 0, 0, border_alpha]

    blank = pixel(order, type, np.zeros_like(words))
    source = "kernel void k(write_only image2d_t image, float4 c) { write_imagef(image, 0, c); }"
    simulate(source.replace(" 0,", " (int2)0,"), [blank, np.array(colour, "f4")])
    assert list(blank.data) == list(pixel(order, type, words).data)


@np.errstate(all="ignore")
def test_every_format_keeps_what_it_has_read():
    assert len(FORMATS) == 121
    for order, type in FORMATS:
        format = PixelFormat(order, type)
        stored = np.random.default_rng(0).integers(0, 256, (500, format.size), "u1")
        colours = format.decode(stored.view(format.dtype))
        again = format.decode(format.encode(colours))
        assert np.array_equal(again, colours, equal_nan=True), (order, type)


def test_the_fourth_coordinate_of_a_volume_may_be_unset():
    image, heard = SimulatedImage(ramp().data, (2, 2, 2), order="R"), Recorder()
    out, result = read(image, "(int4)(1, 1, 1, never)", heard=heard)
    assert (out[0, 0], result.faults, heard.unsets) == (7, [], [])


def test_halves_samplers_in_the_source_and_images_that_are_read_and_written():
    source = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    constant sampler_t S = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    half4 seam(read_only image2d_t image) { return read_imageh(image, S, (float2)(0, 0.5f)); }
    kernel void k(read_only image2d_t a, read_write image2d_t b) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imageh(b, at, read_imageh(b, at) + seam(a));
    }"""
    b = ramp()
    assert not simulate(source, [ramp(), b], 2).faults
    assert list(b.data.view("f4")[:3]) == [5.5, 6.5, 2]


@pytest.mark.parametrize(
    ("sampler", "at", "touched", "outside"),
    [
        (None, "(int2)(3 * i - 1, 1)", [6], [0, 2]),
        ((False, "none", "nearest"), "(int2)(3 * i - 1, 1)", [6], [0, 2]),
        ((False, "clamp", "nearest"), "(int2)(3 * i - 1, 1)", [6], []),
        ((False, "clamp_to_edge", "nearest"), "(int2)(3 * i - 1, 1)", [4, 6, 7], []),
        ((False, "clamp", "linear"), "(float2)(1, 1)", sorted([0, 1, 4, 5] * 3), []),
        ((False, "none", "linear"), "(float2)(i + 1.5f, 2.5f)", [9, 10, 11], []),
        ((False, "none", "linear"), "(float2)(i + 2, 2.5f)", [9, 10, 10, 11, 11], [2]),
    ],
)
def test_observers_hear_of_the_pixels_read(sampler, at, touched, outside):
    heard = Recorder()
    _, result = read(ramp(), at, sampler and sampler_bits(*sampler), items=3, heard=heard)
    reads = [event for event in heard.accesses if event.region.space == "image"]
    assert {(event.kind, event.size) for event in reads} == {("read", 4)}
    assert sorted(offset // 4 for event in reads for offset in event.offsets) == touched
    assert faults_of(result) == [("out-of-bounds", outside)] * bool(outside)


def test_a_write_outside_is_named_and_lands_nowhere():
    source = """kernel void k(write_only image2d_t image) {
        write_imagef(image, (int2)(get_global_id(0) + 3, 1), -1);
    }"""
    image, heard = ramp(), Recorder()
    (fault,) = simulate(source, [image], 3, heard=heard).faults
    assert (fault.kind, fault.region.name) == ("out-of-bounds", "image")
    assert fault.facts["pixel"].T.tolist() == [[4, 1], [5, 1]]
    assert list(np.flatnonzero(image.data.view("f4") < 0)) == [7]
    (event,) = heard.accesses
    assert (event.kind, list(event.offsets), event.values.tolist()) == ("write", [28], [[-1]])


@pytest.mark.parametrize(
    ("sampler", "at", "function", "kind"),
    [
        ((True, "clamp", "nearest"), "(int2)1", "read_imagef", "sampler"),
        ((False, "clamp", "linear"), "(int2)1", "read_imagef", "sampler"),
        ((False, "repeat", "nearest"), "(float2)1", "read_imagef", "sampler"),
        ((False, "clamp", "linear"), "(float2)1", "read_imageui", "sampler"),
        ((True, "repeat", "linear"), "(float2)(NAN, INFINITY)", "read_imagef", "sampler"),
        ((False, "clamp", "nearest"), "(int2)1", "read_imagei", "image-type"),
    ],
)
def test_undefined_reads(sampler, at, function, kind):
    image = ramp(type="UNSIGNED_INT32" if function == "read_imageui" else "FLOAT")
    _, result = read(image, at, sampler_bits(*sampler), function)
    assert faults_of(result) == [(kind, [0])]
    assert "image" in result.faults[0].facts["what"] and result.faults[0].facts["cure"]


@pytest.mark.parametrize(("order", "uses"), [("R", 0), ("RA", 1)])
def test_only_the_components_that_are_stored_must_be_set(order, uses):
    source = """kernel void k(write_only image2d_t image) {
        float4 colour;
        colour.x = 1;
        write_imagef(image, (int2)0, colour);
    }"""
    heard = Recorder()
    simulate(source, [pixel(order, "FLOAT", [0, 0])], heard=heard)
    assert len(heard.unsets) == uses
