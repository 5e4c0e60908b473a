"""Lesson 6: images, samplers and a volume."""

import numpy as np

from .._grading.exercise import Exercise
from ._data import Arrays, floats, windows

to_grey = Exercise(
    "to_grey",
    task="Turn a colour `photo` into the one-channel image `out`. Grey is 0.3 of the red, 0.6 of "
    "the green and 0.1 of the blue. The launch is rounded up to groups of 8×8.",
    starter="""
        kernel void to_grey(read_only image2d_t photo, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            // Your code here.
        }
    """,
    inputs=lambda rng, width, height: {"photo": floats(rng, height, width, 4, low=0, high=1)},
    reference=lambda photo: {"out": photo[..., :3] @ np.array([0.3, 0.6, 0.1], np.float32)},
    local_size=(8, 8),
    budget={"elements_written": 1},
    hints=[
        "An image knows its size: guard with `get_image_width` and `get_image_height`.",
        "`read_imagef(photo, at)` is a `float4`, with red in `.x`, green in `.y`, blue in `.z`.",
        "`write_imagef` takes a `float4` too. A one-channel image keeps only `.x`.",
    ],
)

box_blur = Exercise(
    "box_blur",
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
    inputs=lambda rng, width, height: {"photo": floats(rng, height, width, low=0, high=1)},
    reference=lambda photo: {"out": windows(photo).mean(axis=(2, 3))},
    local_size=(8, 8),
    budget={"elements_written": 1},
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
        photo = np.apply_along_axis(_between, axis, photo, centres)
    return {"out": photo.astype(np.float32)}


def _between(line: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.interp(places, np.arange(len(line)), line)


enlarge = Exercise(
    "enlarge",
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
    inputs=lambda rng, width, height: {"photo": floats(rng, height, width, low=0, high=1)},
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

x_ray = Exercise(
    "x_ray",
    task="Look through a one-channel `volume` from the front. Set each pixel of `out` to the "
    "largest value that lies behind it, at any depth. Values may be negative.",
    starter="""
        kernel void x_ray(read_only image3d_t volume, write_only image2d_t out) {
            int x = get_global_id(0), y = get_global_id(1);
            // Your code here.
        }
    """,
    inputs=lambda rng, width, height, depth: {"volume": floats(rng, depth, height, width)},
    reference=lambda volume: {"out": volume.max(axis=0)},
    sizes=[(1, 1, 2), (3, 2, 2), (9, 5, 3), (5, 9, 7)],
    local_size=(8, 8),
    budget={"elements_written": 1},
    hints=[
        "The launch is 2-D. Each work-item loops over `z`, up to `get_image_depth(volume)`.",
        "A place in a volume is an `int4`: `(int4)(x, y, z, 0)`.",
        "Start from `-INFINITY`, and keep the `fmax`.",
    ],
)
