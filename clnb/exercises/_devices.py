"""Lesson 2: what the build log says, and building with macros."""

import numpy as np

from .._grading.exercise import Exercise
from ._data import EXACT_LAUNCH, floats, including, ints

mend_the_build = Exercise(
    "mend_the_build",
    task="This should give the long side of each right-angled triangle, but it does not build. "
    "Fix its three mistakes, starting from the first error in the log.",
    starter="""
        kernel void mend_the_build(global const float *a, global const float *b,
                                   global const float *out) {
            int i = get_global_id(0);
            float squares = a[i] * a[i] + b[i] * b[i]
            out[i] = sqrt(square);
        }
    """,
    inputs=lambda rng, n: {"a": floats(rng, n, low=1), "b": floats(rng, n, low=1)},
    reference=lambda a, b: {"out": np.hypot(a, b)},
    **EXACT_LAUNCH,
    hints=[
        "One error can hide the next. Fix the first, and run the cell again.",
        "The caret points at the place where the compiler expected something else.",
        "`const` is a promise not to write to an array.",
    ],
)

heed_the_warning = Exercise(
    "heed_the_warning",
    task="Find the bug. `out` should be each `total` divided by its `count`, or 0 where the count "
    "is 0. It builds, but the compiler has a doubt.",
    starter="""
        kernel void heed_the_warning(global const float *total, global const int *count,
                                     global float *out) {
            int i = get_global_id(0);
            int items = count[i];
            if (items = 0)
                out[i] = 0.0f;
            else
                out[i] = total[i] / items;
        }
    """,
    inputs=lambda rng, n: {"total": floats(rng, n, low=1, high=9), "count": ints(rng, n, high=5)},
    reference=lambda total, count: {"out": np.where(count, total / np.maximum(count, 1), 0)},
    **EXACT_LAUNCH,
    hints=["What is `items` after the `if` line has run?", "`=` assigns, and `==` compares."],
)

any_power = Exercise(
    "any_power",
    task="Raise each element of `a` to the power `POWER`, a whole number from 0 up. `POWER` is a "
    "macro: the grader builds your kernel with several values, as `-D POWER=5` would.",
    starter="""
        #ifndef POWER
        #define POWER 2
        #endif

        kernel void any_power(global const int *a, global int *out) {
            int i = get_global_id(0);
            out[i] = a[i] * a[i];
        }
    """,
    inputs=lambda rng, n, power: {"a": including(rng, ints(rng, n, low=-9, high=10), 0, -1)},
    reference=lambda a, power: {"out": a**power},
    sizes=[(13, 0), (13, 3), (65, 6)],
    local_size=13,
    global_size=lambda n: n,
    defines=lambda power: {"POWER": power},
    hints=[
        "Keep the `#ifndef`, so that a value from outside wins over your own.",
        "Start from 1, and multiply by `a[i]` in a loop that runs `POWER` times.",
    ],
)
