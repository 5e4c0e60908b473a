"""Warnings about how a kernel is called: the shape of the launch, and arguments that change."""

import numpy as np
import pytest
from check.checking import checked

IDS = "int x = get_global_id(0), y = get_global_id(1);"
GUARDED = f"{IDS} if (x < w && y < h) out[y * w + x] = 1;"
ROWS_FIRST = f"{IDS} if (x < h && y < w) out[x * w + y] = 1;"
FLAT = "out[get_global_id(0)] = 1;"


def on_a_grid(statements, shape, **sizes):
    source = f"kernel void k(global float *out, int w, int h) {{\n{statements}\n}}"
    return checked(source, lambda k: k(np.zeros(shape, np.float32), *shape[::-1], **sizes))


@pytest.mark.parametrize(
    ("statements", "sizes", "says", "cured"),
    [
        (GUARDED, {"global_size": (6, 20)}, "84 of the 120", (20, 6)),
        (GUARDED, {"global_size": (8, 24), "local_size": (8, 8)}, "72 of the 120", (24, 8)),
        (f"{IDS} out[y * w + x] = 1;", {"global_size": (6, 20)}, "out.shape", (20, 6)),
        (GUARDED, {"global_size": 120}, "get_global_id(1) is always 0", (20, 6)),
        (FLAT, {"global_size": (6, 20)}, "20 times", 120),
        (FLAT, {"global_size": (1, 120)}, "120 times", 120),
    ],
)
def test_a_size_that_does_not_suit(statements, sizes, says, cured):
    [warning] = on_a_grid(statements, (6, 20), **sizes).warnings
    assert (warning.kind, warning.line) == ("launch-shape", 2)
    assert says in warning.message
    assert f"global_size={cured}" in warning.cure
    report = on_a_grid(statements, (6, 20), **sizes | {"global_size": cured})
    assert report.ok
    assert not report.warnings


@pytest.mark.parametrize(
    ("statements", "size"),
    [
        (ROWS_FIRST, (6, 20)),
        (f"{IDS} if (x > 0 && x < h - 1 && y < w) out[x * w + y] = 1;", (6, 20)),
        (FLAT, (120, 1)),
        ("out[get_global_linear_id()] = get_global_id(0);", (6, 20)),
        (f"{IDS} out[y * get_global_size(0) + x] = 1;", 120),
        (
            "int i = 0; for (int d = 1; d >= 0; d--) i = i * 6 + get_global_id(d); out[i] = 1;",
            (6, 20),
        ),
        ("out[get_global_id(0)] = h < 0 ? get_global_id(1) : 0;", 120),
        ("out[0] = 1;", (6, 20)),
    ],
)
def test_a_size_that_suits(statements, size):
    report = on_a_grid(statements, (6, 20), global_size=size)
    assert report.ok
    assert not report.warnings, report


def test_an_image_with_its_shape_unreversed():
    source = f"""kernel void k(write_only image2d_t picture) {{ {IDS}
        if (x < 8 && y < 2) write_imagef(picture, (int2)(x, y), (float4)(1));
    }}"""
    picture = np.zeros((2, 8, 4), np.float32)
    [warning] = checked(source, lambda k: k(picture, global_size=(2, 8))).warnings
    assert "global_size=(8, 2)" in warning.cure


TAKES = """typedef struct { int count; float weight; } entry;
kernel void k(global const float *a,
              float scale, float2 pair, entry one, global float *out) {
    out[0] = a[0] * scale + pair.y + one.weight;
}"""
ODD = 2**24 + 1
USUAL = {"a": np.arange(4), "scale": 0.1, "pair": (1, 2**30), "one": (ODD, 2)}


def taking(**changes):
    out = np.zeros(1, np.float32)
    return checked(TAKES, lambda k: k(**USUAL | changes, out=out, global_size=1)).warnings


@pytest.mark.parametrize(
    ("change", "line", "says"),
    [
        ({"a": np.arange(4) + 2**24}, 2, "a[1] is 16777217, but the kernel gets 16777216"),
        ({"a": [[0, 1], [ODD, 3]]}, 2, "a[1, 0] is"),
        ({"a": np.array([2**31 - 1], np.int32)}, 2, "gets 2147483648"),
        ({"scale": ODD}, 3, "scale is 16777217"),
        ({"scale": 1e-60}, 3, "gets 0.0"),
        ({"pair": (0, ODD)}, 3, "pair[1] is"),
        ({"one": {"count": 0, "weight": ODD}}, 3, "one.weight is"),
    ],
)
def test_an_argument_that_changes(change, line, says):
    [warning] = taking(**change)
    assert (warning.kind, warning.line) == ("conversion", line)
    assert says in warning.message


def test_usual_rounding_and_ones_own_conversion_are_quiet():
    assert not taking()
    assert not taking(a=np.array([0.1, 1e-60]), scale=np.float32(ODD))
