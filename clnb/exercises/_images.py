"""Lesson 6: images, samplers and a volume."""

import functools

import numpy as np

from ._data import FLT_MAX, floats, picture_ending_with, windows
from ._setting import ONE_PIXEL_EACH, Arrays, Rng, exercise


def _colour_photo(rng: Rng, width: int, height: int) -> Arrays:
    photo = floats(rng, height, width, 4, low=0, high=1)
    return {"photo": picture_ending_with(photo, *np.eye(4), np.ones(4))}  # each channel alone


def _grey_photo(rng: Rng, width: int, height: int) -> Arrays:
    return {"photo": picture_ending_with(floats(rng, height, width, low=0, high=1), 1, 1, 0, 0, 1)}


to_grey = exercise(
    task="Turn a colour `photo` into the one-channel image `out`. Grey is 0.3 of the red, 0.6 of "
    "the green and 0.1 of the blue. The launch is rounded up to groups of 8×8.",
    starter="""
        kernel void to_grey(read_only image2d_t photo, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            // Your code here.
        }
    """,
    inputs=_colour_photo,
    reference=lambda photo: {"out": photo[..., :3] @ np.array([0.3, 0.6, 0.1], np.float32)},
    **ONE_PIXEL_EACH,
    hints=[
        "An image knows its size: guard with `get_image_width` and `get_image_height`.",
        "`read_imagef(photo, at)` is a `float4`, with red in `.x`, green in `.y`, blue in `.z`.",
        "`write_imagef` takes a `float4` too. A one-channel image keeps only `.x`.",
    ],
)

box_blur = exercise(
    task="Set each pixel of `out` to the mean of the 3×3 pixels round it in the grey `photo`. Past "
    "an edge, use the nearest pixel that exists. Let a sampler do that for you.",
    starter="""
        kernel void box_blur(read_only image2d_t photo, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            if (at.x >= get_image_width(out) || at.y >= get_image_height(out))
                return;
            // Your code here.
        }
    """,
    inputs=_grey_photo,
    reference=lambda photo: {"out": windows(photo).mean(axis=(2, 3))},
    **ONE_PIXEL_EACH,
    hints=[
        "Above the kernel, declare `constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | "
        "CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;`.",
        "Add up `read_imagef(photo, edge, at + (int2)(dx, dy))` in two loops from -1 to 1.",
    ],
)


def _enlarged(photo: np.ndarray) -> Arrays:
    for axis in 0, 1:
        length = photo.shape[axis]
        centres = np.arange(2 * length) / 2 - 0.25
        stretched = functools.partial(np.interp, centres, np.arange(length))
        photo = np.apply_along_axis(stretched, axis, photo)
    return {"out": photo.astype(np.float32)}


enlarge = exercise(
    task="Find the bug. This should enlarge a grey `photo` smoothly to twice its width and height, "
    "but the result has slipped a little down and to the right.",
    starter="""
        constant sampler_t smooth =
            CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

        kernel void enlarge(read_only image2d_t photo, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            if (at.x >= get_image_width(out) || at.y >= get_image_height(out))
                return;
            float2 source = convert_float2(at) / 2.0f;
            write_imagef(out, at, read_imagef(photo, smooth, source));
        }
    """,
    inputs=_grey_photo,
    reference=_enlarged,
    sizes=[(1, 1), (3, 2), (5, 7), (8, 4)],
    local_size=(8, 8),
    global_size=lambda width, height: (2 * width, 2 * height),
    tolerance=0.005,  # a GPU filters with 8-bit weights
    hints=[
        "Pixel 0 covers the coordinates from 0 to 1. Where is its centre?",
        "Find the centre of the output pixel first, and then halve it.",
    ],
)


def _volume(rng: Rng, width: int, height: int, depth: int) -> Arrays:
    volume = floats(rng, depth, height, width)
    if depth > 2:
        rays = volume.reshape(depth, -1)
        rays[:, -1] = -FLT_MAX  # lower than any number that an answer might start from
        rays[:, -2] = -1.5
        rays[1, -3] = FLT_MAX
        for z in range(depth):  # each slice holds the largest value of a ray
            rays[z, -4 - z] = 4.5
    return {"volume": volume}


x_ray = exercise(
    task="Look through a one-channel `volume` from the front. Set each pixel of `out` to the "
    "largest value that lies behind it, at any depth. Values may be negative. "
    "`get_image_depth(volume)` is the number of slices. `read_imagef(volume, (int4)(x, y, z, 0))` "
    "gives a voxel, with its value in `.x`. The launch is 2-D, rounded up to groups of 8×8.",
    starter="""
        kernel void x_ray(read_only image3d_t volume, write_only image2d_t out) {
            int x = get_global_id(0), y = get_global_id(1);
            // Your code here.
        }
    """,
    inputs=_volume,
    reference=lambda volume: {"out": volume.max(axis=0)},
    sizes=[(1, 1, 2), (3, 2, 2), (9, 3, 1), (9, 5, 3), (5, 9, 7)],
    **ONE_PIXEL_EACH,
    hints=[
        "After the guard, each work-item loops over `z`, and keeps the largest value so far. "
        "`fmax(p, q)` is the larger of two floats.",
        "A start of 0 would beat every negative value. Start from the voxel at `z` = 0, or from "
        "`-INFINITY`, which is below every number.",
        "Store the result with `write_imagef(out, (int2)(x, y), (float4)(largest))`.",
    ],
)
