"""Images and samplers, tested on their pixels."""

import pickle

import numpy as np
import PIL.Image
import pytest

import clnb
from clnb._memory.images.layout import POSITIONS

# For each suffix: kernels that copy an image to an array and back, in two and three dimensions.
TRANSFERS = "\n".join(
    f"""
kernel void load{n}{suffix}(read_only image{n}d_t picture, global {kind}4 *values) {{
    values[INDEX] = read_image{suffix}(picture, AT{n});
}}
kernel void store{n}{suffix}(write_only image{n}d_t picture, global const {kind}4 *values) {{
    write_image{suffix}(picture, AT{n}, values[INDEX]);
}}"""
    for n in (2, 3)
    for suffix, kind in [("f", "float"), ("i", "int"), ("ui", "uint")]
)
SOURCE = f"""
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define AT2 (int2)(get_global_id(0), get_global_id(1))
#define AT3 (int4)(AT2, get_global_id(2), 0)
#define INDEX (AT3.z * get_global_size(1) + AT3.y) * get_global_size(0) + AT3.x
{TRANSFERS}
kernel void mirror(read_only image2d_t from, write_only image2d_t to) {{
    write_imagef(to, AT2, read_imagef(from, (int2)(get_image_width(from) - 1 - AT2.x, AT2.y)));
}}
kernel void sample(read_only image2d_t from, sampler_t how, float2 at, global float4 *value) {{
    *value = read_imagef(from, how, at);
}}
kernel void sample_ui(read_only image2d_t from, sampler_t how, global uint4 *value) {{
    *value = read_imageui(from, how, (int2)(0));
}}
kernel void crash(read_only image2d_t from, write_only image2d_t to) {{
    *(volatile global int *)8 = 1;
}}"""
VALUES = {"f": np.float32, "i": np.int32, "ui": np.uint32}
# What a kernel reads in x, y, z and w: a channel's number, or a constant.
SEEN = {
    "R": (0, "0", "0", "1"),
    "A": ("0", "0", "0", 0),
    "RG": (0, 1, "0", "1"),
    "RA": (0, "0", "0", 1),
    "INTENSITY": (0, 0, 0, 0),
    "LUMINANCE": (0, 0, 0, "1"),
}


@pytest.fixture(scope="module")
def kernels():
    return clnb.build(SOURCE).kernels


@pytest.fixture(autouse=True)
def plain_launches(monkeypatch):
    monkeypatch.setattr(clnb.config, "auto_check", False)
    before = clnb.current_device()
    yield
    clnb.use(before)


@pytest.fixture(params=clnb.devices(), ids=lambda device: device.type)
def device(request):
    return clnb.use(request.param)


def noise(*shape, dtype=np.float32, seed=0):
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return random.random(shape).astype(dtype)
    most = min(np.iinfo(dtype).max, 2**31 - 1)
    return random.integers(-most if np.iinfo(dtype).min else 0, most, shape, dtype, endpoint=True)


def as_read(pixels, suffix):
    scaled = suffix == "f" and pixels.dtype.kind != "f"
    return (pixels / np.iinfo(pixels.dtype).max if scaled else pixels).astype(VALUES[suffix])


def loaded(kernels, picture, suffix="f", volume=False):
    size = np.shape(picture)[: 2 + volume]
    values = np.zeros((*size, 4), VALUES[suffix])
    kernels[f"load{2 + volume}{suffix}"](picture, values, global_size=size[::-1])
    return values


def written_by_a_kernel(kernels, pixels):
    """An image that only the device has."""
    result = clnb.image(np.zeros_like(pixels))
    kernels["mirror"](pixels[:, ::-1], result)
    return result


def assert_equal(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True)


@pytest.mark.parametrize("volume", [False, True])
def test_every_format_that_the_device_reports(kernels, device, volume):
    reported = device.image_formats(volume=volume)
    formats = [f for f in reported if f.order in POSITIONS and f.dtype is not None]
    # The specification asks for these of every device that has images.
    assert {"UNORM_INT8", "SIGNED_INT16", "UNSIGNED_INT32", "HALF_FLOAT", "FLOAT"} <= {
        f.type for f in formats if f.order == "RGBA"
    }
    wrong = []
    for found in formats:
        suffix = found.functions.partition(",")[0].partition("_image")[2]
        size = (2, 3, 5)[not volume :]
        pixels = noise(*size, len(POSITIONS[found.order]), dtype=found.dtype)
        sources = SEEN.get(found.order.removesuffix("x"), range(4))
        planes = [pixels[..., s] if type(s) is int else None for s in sources]
        expected = np.stack(
            [
                np.full(size, int(s), VALUES[suffix]) if plane is None else as_read(plane, suffix)
                for s, plane in zip(sources, planes, strict=True)
            ],
            axis=-1,
        )
        picture = clnb.image(pixels, volume, order=found.order)
        values = loaded(kernels, picture, suffix, volume)
        widened = (found.type, pixels.shape[-1]) == ("HALF_FLOAT", 1)
        assert picture._storage.channel_type == ("FLOAT" if widened else found.type)
        if found.order in ("R", "RG") and suffix != "f" and "PoCL" in device._address.version:
            values[..., 3] = 1  # PoCL gives 0 for this alpha
        if not np.allclose(values, expected, rtol=0, atol=1e-6 * (suffix == "f")):
            wrong.append(("read", found.order, found.type))
        blank = clnb.image(np.zeros_like(pixels), volume, order=found.order)
        kernels[f"store{2 + volume}{suffix}"](blank, expected)
        if not np.array_equal(blank.get(), pixels):
            wrong.append(("write", found.order, found.type))
    assert not wrong


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
@pytest.mark.parametrize("dtype", ["u1", ">u2", "f2", "f8"])
def test_get_has_the_shape_and_dtype_given(kernels, channels, dtype):
    pixels = (
        noise(3, 5, *channels, dtype=np.dtype(dtype).newbyteorder("=")).astype("f4").astype(dtype)
    )
    native = pixels.astype(pixels.dtype.newbyteorder("="))
    picture = clnb.image(pixels)
    assert (picture.shape, picture.width, picture.height, picture.depth) == (
        pixels.shape,
        5,
        3,
        None,
    )
    assert_equal(picture, native)
    assert_equal(written_by_a_kernel(kernels, pixels), native)


def test_blank_images():
    assert_equal(clnb.image(width=5, height=3), np.zeros((3, 5, 4), np.float32))
    volume = clnb.image(width=5, height=3, depth=2, channels=1, dtype=np.uint8)
    assert_equal(volume, np.zeros((2, 3, 5), np.uint8))
    assert volume.is_volume and volume.depth == 2


@pytest.mark.parametrize("make", [np.array, PIL.Image.fromarray, clnb.array, clnb.image])
def test_a_photo_reads_from_0_to_1_or_as_integers(kernels, device, make):
    rgb, grey = noise(3, 5, 3, dtype=np.uint8), noise(3, 5, dtype=np.uint8)
    photo, opaque = make(rgb), np.dstack([rgb, np.full((3, 5), 255, np.uint8)])
    for suffix in "f", "ui", "f":
        np.testing.assert_allclose(loaded(kernels, photo, suffix), as_read(opaque, suffix), 1e-6)
    np.testing.assert_allclose(loaded(kernels, make(grey))[..., 0], grey / 255, 1e-6)
    with pytest.raises(clnb.ArgumentError, match=r"uint8.*read_imagef or read_imageui.*astype"):
        loaded(kernels, photo, "i")


def test_grey_can_be_stored_as_colour(kernels):
    grey = noise(3, 5)
    picture = clnb.image(grey, order="RGBA")
    assert_equal(loaded(kernels, picture), np.dstack([grey, grey, grey, np.ones_like(grey)]))
    assert_equal(picture, grey)


def test_what_a_kernel_wrote_as_floats_reads_as_integers(kernels):
    pixels = noise(3, 5, 4, dtype=np.uint8)
    assert_equal(loaded(kernels, written_by_a_kernel(kernels, pixels), "ui"), pixels.astype("u4"))


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_arrays_and_pillow_images_get_what_the_kernel_writes(kernels, device, channels):
    pixels = noise(3, 5, *channels, dtype=np.uint8)
    wide = np.zeros((3, 10, *channels), np.uint8)
    targets = wide[:, ::2], PIL.Image.fromarray(0 * pixels), clnb.array(wide)[:, 2:7]
    for target in targets:
        kernels["mirror"](pixels, target)
        assert_equal(target, pixels[:, ::-1])
    assert not wide[:, 1::2].any()


def test_a_float64_pixel_that_the_kernel_left_alone_keeps_every_bit(kernels):
    target = np.full((3, 5), 0.1)
    kernels["mirror"](np.ones((3, 5)), target, global_size=(2, 3))
    assert_equal(target, np.tile([1, 1, 0.1, 0.1, 0.1], (3, 1)))


def test_an_array_of_vectors_is_an_image(kernels):
    from pyopencl.cltypes import float3

    pixels, target = noise(3, 5, 3), np.zeros((3, 5), float3)
    kernels["mirror"](pixels, target)
    assert_equal(target["z"], pixels[:, ::-1, 2])


def test_one_image_as_source_and_target_reads_a_snapshot(kernels, device):
    pixels = noise(3, 40, 4)
    for picture in clnb.image(pixels), written_by_a_kernel(kernels, pixels), pixels.copy():
        kernels["mirror"](picture, picture)
        assert_equal(picture, pixels[:, ::-1])


@pytest.mark.parametrize("shape", [(6, 9), (6, 9, 3), (6, 9, 4), (4, 6, 9, 4)])
def test_random_region_edits_match_numpy(kernels, device, shape):
    random, volume = np.random.default_rng(1), len(shape) == 4
    axes = shape[: 2 + volume]
    models = [noise(*shape, dtype=np.uint8, seed=seed) for seed in range(3)]
    ours = [clnb.image(models[0], volume), clnb.image(models[1], volume), clnb.array(models[2])]

    def box(size):
        starts = [random.integers(length - n + 1) for length, n in zip(axes, size, strict=True)]
        return tuple(slice(at, at + n) for at, n in zip(starts, size, strict=True))

    for step in range(60):
        size = axes if step % 7 == 0 else [random.integers(1, length + 1) for length in axes]
        to, of, target, source = box(size), box(size), random.integers(3), random.integers(3)
        action = random.integers(4)
        if action == 0:
            ours[target][to] = models[target][to] = 255 - models[source][of]
        elif action == 1 and target < 2:
            suffix = random.choice(["f", "ui"])
            values = noise(*size, 4, dtype=np.uint8, seed=step)
            kernels[f"store{2 + volume}{suffix}"](ours[target][to], as_read(values, suffix))
            models[target][to] = values[..., 0] if shape == axes else values[..., : shape[-1]]
        else:
            ours[target][to], models[target][to] = ours[source][of], models[source][of].copy()
        assert_equal(ours[target], models[target])
        assert_equal(ours[source][of].copy(), models[source][of])


def test_copies_stay_on_the_device(kernels):
    pixels = noise(3, 5, 4)
    first, second = written_by_a_kernel(kernels, pixels), clnb.image(width=5, height=3)
    between = clnb.zeros(pixels.shape)
    with clnb.profile() as profile:
        between[...] = first.copy()
        second[...] = between
        first[:, :2] = second[:, 3:]
    assert {event.kind for event in profile.events} == {"copy"}
    assert_equal(first[:, :2], pixels[:, 3:])


def test_slices_of_a_volume_and_other_indices(kernels, device):
    model = noise(3, 4, 5, 4)
    volume = clnb.image(model)
    for _ in range(2):  # on the host, and then on the device
        kernels["mirror"](volume[0], volume[-1])
        model[-1] = model[0, :, ::-1]
        assert_equal(loaded(kernels, volume, volume=True), model)
        volume[0, 1:][1:, ..., 3] = model[0, 2:, :, 3] = 0.5
        volume[0, 1, 2] = model[0, 1, 2] = 1, 2, 3, 4
    for index in (1, 2, 3), (..., 0), np.s_[::2], np.s_[1, :, 1:], model > 0.5:
        assert_equal(volume[index], model[index])
    with pytest.raises(ValueError, match="read-only"):
        volume[..., 0][0] = 1


def test_an_image_follows_the_device_and_pickles(kernels):
    pixels = noise(3, 5, 3, dtype=np.uint8)
    picture = written_by_a_kernel(kernels, pixels)
    clnb.use("simulator")
    np.testing.assert_allclose(loaded(kernels, picture)[..., :3], pixels / 255, 1e-6)
    assert_equal(pickle.loads(pickle.dumps(picture[1:])), pixels[1:])


def test_a_crash_loses_only_what_a_kernel_wrote(kernels, capsys):
    clnb.use("cpu")
    pixels = noise(3, 5, 4)
    photo, out = clnb.image(pixels), written_by_a_kernel(kernels, pixels)
    with pytest.raises(clnb.KernelError):
        kernels["crash"](photo, out)
    assert repr(out).endswith("contents lost")
    for use in out.get, out.copy, lambda: loaded(kernels, out), lambda: out[:1].__setitem__(..., 0):
        with pytest.raises(clnb.DeviceError, match="contents were lost"):
            use()
    kernels["mirror"](photo, out, global_size=(5, 2))
    assert "starts from zeros" in capsys.readouterr().err
    assert_equal(out, pixels[:, ::-1] * np.float32([1, 1, 0])[:, None, None])


def test_the_checker_works_on_copies(kernels):
    photo, out = clnb.image(noise(3, 5, 4)), clnb.image(width=4, height=3)
    with clnb.check() as report:
        kernels["mirror"](photo, out, global_size=(5, 3))
    assert report.findings[0].kind == "out-of-bounds"
    assert not out.get().any()


@pytest.mark.parametrize(
    ("settings", "x", "expected"),
    [
        ({}, 1.9, 2),
        ({}, 7, 8),
        ({"addressing": "clamp"}, 7, 0),
        ({"filter": "linear"}, 2, 3),
        ({"normalized": True, "addressing": "none"}, 0.6, 4),
        ({"normalized": True, "addressing": "repeat"}, 1.1, 1),
        ({"normalized": True, "addressing": "mirrored_repeat"}, 1.1, 8),
    ],
)
def test_samplers(kernels, device, settings, x, expected):
    value = np.zeros((1, 4), np.float32)
    row = np.float32([[1, 2, 4, 8]])
    kernels["sample"](row, clnb.sampler(**settings), (x, 0.5), value, global_size=1)
    assert value[0, 0] == expected


GET = (
    "kernel void get(read_only image2d_t photo, global float4 *out) { *out = convert_float4(%s); }"
)
OTHER = "kernel void other(read_only image2d_t photo) { read_imagef(photo, (int2)0); }\n"


@pytest.mark.parametrize(
    "source",
    [
        OTHER + "uint4 at(int x, image2d_t from) { return read_imageui(from, (int2)x); }\n"
        + GET % "at(0, photo) /* read_imagef(photo */",
        OTHER + "#define READ read_imageui\n#define AT(from, x) \\\n READ((from), (int2)x)\n"
        + GET % "AT(photo, 0)",
        OTHER + "#define FIRST read_imageui(photo, (int2)0)\n" + GET % "FIRST",
        "#if 1\n#define READ read_imageui\n#else\n#define READ read_imagef\n#endif\n"
        + GET % "READ(photo, (int2)0)",
        OTHER + "#define READ(s) read_image##s\n" + GET % "READ(ui)(photo, (int2)0)",
    ],
    ids=["helper", "macro", "captured", "#if", "pasted"],
)  # fmt: skip
def test_the_read_is_found_behind_helpers_and_macros(source):
    out, get = np.zeros((1, 4), np.float32), clnb.build(source)["get"]
    get(np.uint8([[200]]), out, global_size=1)
    assert out[0, 0] == 200
    with pytest.raises(clnb.ArgumentError, match="read_imageui is undefined"):
        get(np.float32([[200]]), out, global_size=1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (GET % "read_imageui(photo, (int2)0) + as_uint4(read_imagef(photo, (int2)0))", "only one"),
        (GET.replace("image2d_t", "image1d_t") % "(int4)0", "no value for"),
    ],
)
def test_a_read_that_cannot_be_settled_is_refused(source, message):
    with pytest.raises(clnb.ArgumentError, match=message):
        clnb.build(source)["get"](np.uint8([[200]]), np.zeros(4, np.float32), global_size=1)


def test_a_format_or_size_that_the_device_lacks(kernels):
    cpu = clnb.use("cpu")
    with pytest.raises(clnb.DeviceError, match=r"no images of BGRA FLOAT.*order='RGBA'"):
        loaded(kernels, clnb.image(noise(3, 5, 4), order="BGRA"))
    with pytest.raises(clnb.DeviceError, match="is 1000000×1000000, but"):
        clnb.image(width=10**6, height=10**6)
    strip = noise(1, cpu.info()["image2d_max_width"] + 1)
    panorama = clnb.image(strip)
    with pytest.raises(clnb.DeviceError, match="Work on regions"):
        loaded(kernels, panorama)
    kernels["mirror"](panorama[:, -4:], panorama[:, :4])
    assert_equal(panorama[:, :4], strip[:, :-5:-1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("clnb.image()", "width="),
        ("clnb.image(640, 480)", "by name"),
        ("clnb.image(width=4, height=0)", "height= above 0"),
        ("clnb.image(width=4, height=4, channels=5)", "1 to 4"),
        ("clnb.image(width=4, height=4, volume=True)", "depth="),
        ("clnb.image(grey, width=4)", "from its data"),
        ("clnb.image(np.zeros(12))", "reshape"),
        ("clnb.image(np.zeros((3, 8, 8)))", "volume=True.*moveaxis"),
        ("clnb.image(grey[:0])", "at least one pixel"),
        ("clnb.image(grey > 0)", "not bool.*astype"),
        ("clnb.image([[1, 2**40]])", r"\[0, 1\] is 1099511627776"),
        ("clnb.image(clnb.array([[1, 2**40]]))", r"\[0, 1\] is 1099511627776"),
        ("clnb.image(np.zeros((2, 2, 3)), order='RGB')", "nearest that works is order='RGBA'"),
        ("clnb.image(grey)[9:]", "no pixels"),
        ("clnb.image(grey).__setitem__(..., 0.5)", "astype"),
        ("clnb.image(grey).__setitem__(..., 256)", "0 to 255"),
        ("clnb.image(grey).__setitem__(..., grey.T)", r"\(5, 3\) does not fit"),
        ("clnb.image(grey).__setitem__(..., clnb.image(grey / 2))", "one shape and dtype"),
        ("clnb.sampler('linear')", "True or False"),
        ("clnb.sampler(filter='bilinear')", "Did you mean linear"),
        ("clnb.sampler(addressing='repeat')", "normalized=True"),
        ("mirror('photo.png', grey)", "not str.*clnb.image"),
        ("mirror(grey, grey.tolist())", "writes to to, which is a list"),
        ("mirror(grey, np.broadcast_to(grey, (3, 5)))", "read-only"),
        ("mirror(grey, PIL.Image.new('P', (5, 3)))", "mode P"),
        ("mirror(grey.astype(int), grey)", r"int64.*read_imagei.*astype\(np.float32\)"),
        ("mirror(clnb.image(grey[None], True), grey)", r"from\[z\]"),
        ("load3f(clnb.image(grey), None)", "volume=True"),
        ("sample_ui(grey, 'nearest', None)", r"takes clnb.sampler\(\)"),
        ("sample_ui(grey, clnb.sampler(filter='linear'), None)", "only for read_imagef"),
    ],
)
def test_bad_input(kernels, call, message):
    with pytest.raises(clnb.ArgumentError, match=message):
        eval(call, {**globals(), **kernels, "grey": noise(3, 5, dtype=np.uint8)})
