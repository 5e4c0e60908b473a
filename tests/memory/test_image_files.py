"""Picture files as cameras and editors save them."""

import struct
import zlib

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms

import clnb

ORIENTATION = 0x0112


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def assert_reads_as(source, expected, **options):
    np.testing.assert_array_equal(clnb.image(source, **options).get(), expected, strict=True)


def write_deep_png(path, pixels, transparent=None):
    """Pillow cannot write 16-bit colour. Each row is stored as its difference from the last."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    height, width, channels = pixels.shape
    rows = pixels.astype(">u2").reshape(height, -1).view(np.uint8)
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    header = struct.pack(">IIBBBBB", width, height, 16, [0, 4, 2, 6][channels - 1], 0, 0, 0)
    key = b"" if transparent is None else chunk(b"tRNS", transparent.astype(">u2").tobytes())
    body = key + chunk(b"IDAT", zlib.compress(filtered.tobytes())) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + body)


def write_deep_tiff(path, pixels, order, deflate=False, planar=False, orientation=1, grey=1):
    height, width, channels = pixels.shape
    planes = np.moveaxis(pixels, -1, 0) if planar else [pixels]
    strips = [plane.astype(f"{order}u2").tobytes() for plane in planes]
    strips = [zlib.compress(strip) for strip in strips] if deflate else strips
    lengths = [len(strip) for strip in strips]
    tags = {
        256: [width],
        257: [height],
        258: [16] * channels,
        259: [8 if deflate else 1],
        262: [2 if channels > 1 else grey],
        273: [8 + sum(lengths[:n]) for n in range(len(strips))],
        ORIENTATION: [orientation],
        277: [channels],
        278: [height],
        279: lengths,
        284: [2 if planar else 1],
    } | ({338: [2]} if channels == 4 else {})
    body, directory = b"".join(strips), struct.pack(f"{order}H", len(tags))
    for tag, values in tags.items():
        packed = struct.pack(f"{order}{len(values)}H", *values)
        if len(packed) > 4:
            packed, body = struct.pack(f"{order}I", 8 + len(body)), body + packed
        directory += struct.pack(f"{order}HHI4s", tag, 3, len(values), packed)
    header = struct.pack(f"{order}2sHI", b"II" if order == "<" else b"MM", 42, 8 + len(body))
    path.write_bytes(header + body + directory + bytes(4))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "Café shot.PNG"])
@pytest.mark.parametrize(
    "pixels", [noise(3, 5), noise(3, 5, 3), noise(3, 5, 4), noise(3, 5, dtype=np.uint16)]
)
def test_lossless_files_and_pillow_images(tmp_path, name, pixels):
    PIL.Image.fromarray(pixels).save(tmp_path / name)
    assert_reads_as(tmp_path / name, pixels)
    assert_reads_as(str(tmp_path / name), pixels)
    with PIL.Image.open(tmp_path / name) as opened:
        assert_reads_as(opened, pixels)


def test_float_and_compressed_tiffs(tmp_path):
    for pixels in noise(3, 5) / np.float32(7), noise(3, 5, 3):
        PIL.Image.fromarray(pixels).save(tmp_path / "a.tiff", compression="tiff_lzw")
        assert_reads_as(tmp_path / "a.tiff", pixels)


def test_palettes_transparency_and_one_bit(tmp_path):
    path, palette, indices = tmp_path / "a.png", noise(4, 3), noise(3, 5) % 4
    picture = PIL.Image.fromarray(indices)
    picture.putpalette(palette.tobytes())
    picture.save(path)
    assert_reads_as(path, palette[indices])
    alphas = np.uint8([0, 90, 255, 255])
    picture.save(path, transparency=alphas.tobytes())
    assert_reads_as(path, np.dstack([palette[indices], alphas[indices]]))

    PIL.Image.fromarray(palette[indices]).save(path, transparency=tuple(palette[2].tolist()))
    assert_reads_as(path, np.dstack([palette[indices], (indices != 2) * np.uint8(255)]))
    PIL.Image.fromarray(noise(3, 5, 2)).save(path)
    assert_reads_as(path, noise(3, 5, 2)[..., [0, 0, 0, 1]])
    PIL.Image.fromarray(indices > 1).save(path)
    assert_reads_as(path, (indices > 1) * np.uint8(255))


@pytest.mark.parametrize("channels", [[0, 0, 0, 1], [0, 1, 2], [0, 1, 2, 3]])
def test_16_bit_colour_pngs_keep_every_bit(tmp_path, channels):
    pixels = noise(3, 5, max(channels) + 1, dtype=np.uint16)
    write_deep_png(tmp_path / "a.png", pixels)
    assert_reads_as(tmp_path / "a.png", pixels[..., channels])


@pytest.mark.parametrize("channels", [[0, 0, 0], [0, 1, 2]])
def test_a_16_bit_transparent_colour(tmp_path, channels):
    pixels = noise(3, 5, max(channels) + 1, dtype=np.uint16)
    write_deep_png(tmp_path / "a.png", pixels, transparent=pixels[1, 2])
    alpha = np.full((3, 5), 65535, np.uint16)
    alpha[1, 2] = 0
    assert_reads_as(tmp_path / "a.png", np.dstack([pixels[..., channels], alpha]))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("layout", [{}, {"deflate": True}, {"planar": True}])
def test_16_bit_tiffs_keep_every_bit(tmp_path, order, channels, layout):
    pixels = noise(3, 5, channels, dtype=np.uint16)
    write_deep_tiff(tmp_path / "a.tif", pixels, order, **(layout if channels > 1 else {}))
    assert_reads_as(tmp_path / "a.tif", pixels.squeeze())


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_gives_an_upright_picture(tmp_path, suffix, orientation):
    upright = np.kron(noise(2, 3), np.ones((8, 8), np.uint8))  # flat blocks, which JPEG keeps
    turned = upright.T if orientation > 4 else upright
    rows, columns = {1: (1, 1), 2: (1, -1), 3: (-1, -1), 0: (-1, 1)}[orientation % 4]
    stored = turned[::columns, ::rows] if orientation > 4 else turned[::rows, ::columns]
    exif = PIL.Image.Exif()
    exif[ORIENTATION] = orientation
    path = tmp_path / f"a.{suffix}"
    PIL.Image.fromarray(stored).save(
        path, exif=exif, **({"quality": 100} if suffix == "jpg" else {})
    )
    assert_reads_as(path, upright)
    with path.open("rb") as file:
        assert_reads_as(PIL.Image.open(file), upright)


def test_a_16_bit_scan_in_which_zero_is_white(tmp_path):
    pixels = noise(3, 5, 1, dtype=np.uint16)
    write_deep_tiff(tmp_path / "a.tif", pixels, "<", grey=0)
    assert_reads_as(tmp_path / "a.tif", 65535 - pixels[..., 0])


def test_a_16_bit_tiff_is_turned_too(tmp_path):
    pixels = noise(3, 5, 3, dtype=np.uint16)
    write_deep_tiff(tmp_path / "a.tif", pixels, "<", orientation=6)
    assert_reads_as(tmp_path / "a.tif", np.rot90(pixels, -1))


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
@pytest.mark.parametrize("wrong_profile", [False, True])
def test_cmyk_becomes_rgb(tmp_path, suffix, wrong_profile):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    options = {"icc_profile": profile} if wrong_profile else {}
    PIL.Image.new("CMYK", (16, 8), (0, 255, 255, 0)).save(tmp_path / f"a.{suffix}", **options)
    assert_reads_as(tmp_path / f"a.{suffix}", np.full((8, 16, 3), [255, 0, 0], np.uint8))


def test_the_pages_of_a_tiff_are_a_volume(tmp_path):
    volume, path = noise(4, 3, 5, dtype=np.uint16), tmp_path / "scan.tif"
    first, *rest = map(PIL.Image.fromarray, volume)
    first.save(path, save_all=True, append_images=rest)
    assert_reads_as(path, volume, volume=True)
    assert_reads_as(path, volume[0])
    first.save(path, save_all=True, append_images=[first.resize((2, 2))])
    with pytest.raises(clnb.ArgumentError, match="differ in size"):
        clnb.image(path, volume=True)


def test_files_that_cannot_be_read(tmp_path):
    PIL.Image.fromarray(noise(40, 50, 3)).save(tmp_path / "photo.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "photo.png").read_bytes()[:900])
    (tmp_path / "page.jpg").write_text("<html>")
    for name, message in [
        ("foto.png", r"no file .*foto.png.* Did you mean photo.png\?"),
        ("cut.png", "cut.png cannot be read: .*truncated"),
        ("page.jpg", "page.jpg is not a picture"),
    ]:
        with pytest.raises(clnb.ArgumentError, match=message):
            clnb.image(tmp_path / name)
