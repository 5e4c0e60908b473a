"""One small exercise, and answers to it."""

import numpy as np

import clnb

HEAD = "kernel void triple(global const float *a, global float *out, int n)"
RIGHT = "if (i < n) out[i] = 3 * a[i];"


def exercise(**changes):
    settings = {
        "task": "Triple `a`.",
        "inputs": lambda rng, n: {"a": rng.uniform(1, 2, n).astype(np.float32)},
        "reference": lambda a: {"out": 3 * a},
    }
    return clnb.Exercise("triple", **settings | changes)


def answer(body, head=HEAD):
    return f"{head} {{\n    int i = get_global_id(0), l = get_local_id(0);\n    {body}\n}}"
