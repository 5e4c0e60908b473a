"""Lesson 4: small integers, vectors, structs and rounding."""

import numpy as np

from .._grading.exercise import Exercise
from ._data import Arrays, Rng, floats, including, ints, number


def _pixels(rng: Rng, n: int) -> dict[str, object]:
    amount = int(rng.integers(60, 120)) * (1 if n % 2 else -1)
    just_past = (256 if amount > 0 else -1) - amount
    pixels = including(rng, rng.integers(0, 256, n, np.uint8), just_past, 0, 255)
    return {"pixels": pixels, "amount": amount}


brighten = Exercise(
    "brighten",
    task="Find the bug. This should add `amount`, which may be negative, to each 8-bit pixel, and "
    "stop at 0 and 255. Instead, bright skies turn black.",
    starter="""
        kernel void brighten(global const uchar *pixels, int amount, global uchar *out, int n) {
            int i = get_global_id(0);
            if (i < n)
                out[i] = pixels[i] + amount;
        }
    """,
    inputs=_pixels,
    reference=lambda pixels, amount: {
        "out": (pixels.astype(int) + amount).clip(0, 255).astype(np.uint8)
    },
    hints=[
        "The sum is an `int`. Storing it in a `uchar` keeps only its lowest 8 bits.",
        "Look up `clamp`, or `convert_uchar_sat`.",
    ],
)


def _balls_and_walls(rng: Rng, n: int) -> dict[str, object]:
    velocity, wall = floats(rng, n, 2), np.exp(1j * floats(rng, n, 1)).view(np.float32)
    if n <= 2:  # the example, to be checked by eye
        velocity = ints(rng, n, 2, low=1, high=6).astype(np.float32)
        wall = np.array([(0, -1), (-0.6, -0.8)], np.float32)[:n]
    return {"velocity": velocity, "wall": wall}


bounce = Exercise(
    "bounce",
    task="Balls hit walls. Each has a velocity `v`, and its wall has a unit normal `w`. After the "
    "bounce, its velocity is `v - 2 (v · w) w`. Use vector arithmetic, and move each vector whole.",
    starter="""
        kernel void bounce(global const float2 *velocity, global const float2 *wall,
                           global float2 *out, int n) {
            int i = get_global_id(0);
            // Your code here.
        }
    """,
    inputs=_balls_and_walls,
    reference=lambda velocity, wall: {
        "out": velocity - 2 * (velocity * wall).sum(axis=1, keepdims=True) * wall
    },
    sizes=(1, 2, 65, 131, 128),
    budget={"global_reads": 2, "global_writes": 1},
    hints=[
        "Read each vector once, into a `float2` variable.",
        "`dot(v, w)` is built in, and a `float` times a `float2` scales both parts.",
    ],
)

_SPARK = np.dtype([("position", np.float32), ("speed", np.float32), ("life", np.int32)])


def _sparks(rng: Rng, n: int) -> dict[str, object]:
    sparks = np.empty(n, _SPARK)
    sparks["position"], sparks["speed"] = floats(rng, n), floats(rng, n)
    sparks["life"] = including(rng, ints(rng, n, high=4), 1, 0, -1)
    return {"sparks": sparks, "dt": number(rng, 0.1, 0.9)}


def _aged(sparks: np.ndarray, dt: float) -> Arrays:
    alive = sparks["life"] > 0
    sparks["position"] += alive * sparks["speed"] * dt
    sparks["life"] -= alive
    return {"sparks": sparks}


age_sparks = Exercise(
    "age_sparks",
    task="Update an array of structs in place. A spark whose `life` is above 0 moves by "
    "`speed * dt` and loses one life. The others stay as they are.",
    starter="""
        typedef struct {
            float position;
            float speed;
            int life;
        } Spark;

        kernel void age_sparks(global Spark *sparks, float dt, int n) {
            int i = get_global_id(0);
            // Your code here.
        }
    """,
    inputs=_sparks,
    reference=_aged,
    budget={"elements_written": 1},
    hints=[
        "A field of an element is `sparks[i].life`.",
        "`Spark s = sparks[i];` makes a copy. If you change the copy, store it back.",
    ],
)

root_gap = Exercise(
    "root_gap",
    task="Find the bug. `out` should be `√(x + 1) − √x` to four digits, for `x` near a million. "
    "The formula is right, and the answers are not. Keep to `float`: many GPUs have no `double`.",
    starter="""
        kernel void root_gap(global const float *x, global float *out, int n) {
            int i = get_global_id(0);
            if (i < n)
                out[i] = sqrt(x[i] + 1.0f) - sqrt(x[i]);
        }
    """,
    inputs=lambda rng, n: {"x": ints(rng, n, low=500_000, high=999_999).astype(np.float32)},
    reference=lambda x: {"out": np.sqrt(x.astype(float) + 1) - np.sqrt(x.astype(float))},
    hints=[
        "A float holds about 7 digits. The two roots agree in the first 6, so little is left.",
        "Multiply and divide by the sum of the two roots. What is left on top?",
    ],
)
