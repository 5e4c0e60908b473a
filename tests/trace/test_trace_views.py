"""What a trace shows: its text, its HTML and the pixels of its still picture."""

import io

import numpy as np
import pytest
from PIL import Image

import clnb
from clnb._base import render
from clnb._base.plots import Table
from clnb._trace.views.layout import GAP, PictureLayout

SOURCE = """\
kernel void unused(global float *a) { a[0] = 1; }

kernel void spread(global const float *a, global float *out) {
    int i = get_global_id(0);  // <script>alert("}")</script>
    if (i % 2 == 0)
        out[i] = a[2 * i];
}"""
READ, WRITTEN, WARP = (0x1F, 0x83, 0xDC), (0xF0, 0x7C, 0x00), (0x12, 0xA3, 0x7F)


def spread(items=64):
    with clnb.trace() as trace:
        arrays = np.ones(2 * items, np.float32), np.ones(items, np.float32)
        clnb.build(SOURCE)["spread"](*arrays, global_size=items, local_size=64)
    return trace


def test_text():
    lines = repr(spread()).splitlines()
    assert lines[0].startswith("spread: 64 work-items traced.")
    assert lines[1] == (
        "Line 6 reads a with a stride of 4 floats, so each warp fetches 4× the bytes that it uses."
    )
    table = [" ".join(line.split()) for line in lines[-6:]]
    assert table[0] == "global memory bytes used warp splits"
    assert table[1].startswith("3 kernel void spread")
    assert table[3:] == [
        "5 if (i % 2 == 0) 2 of 2 times",
        "6 out[i] = a[2 * i]; 32 reads, 32 writes 33.3%",
        "7 }",
    ]


def test_html_is_stable_and_source_stays_text():
    first, second = (render.as_bundle(Table(spread().launches[0])) for _ in range(2))
    assert first == second
    assert "&lt;script&gt;" in first["text/html"]
    assert "<script>" not in first["text/html"]


def squares(pixels, colour):
    """The corners of the squares in a colour, as (row, column), without the legend's."""
    same = (pixels == colour).all(axis=2)
    corners = same[1:, 1:] & ~same[:-1, 1:] & ~same[1:, :-1]
    return np.argwhere(corners)[1:]


def test_the_still_picture_shows_the_first_warp():
    bundle = render.as_bundle(spread().launches[0].picture)
    assert set(bundle) == {"text/plain", "image/png"}
    pixels = np.asarray(Image.open(io.BytesIO(bundle["image/png"])))
    warp, read, written = (squares(pixels, colour) for colour in (WARP, READ, WRITTEN))
    side = warp[1, 1] - warp[0, 1]
    assert ((warp - warp[0]) // side).tolist() == [[0, i] for i in range(32)]
    assert ((written - written[0]) // side).tolist() == [[0, i] for i in range(0, 32, 2)]
    assert ((read - read[0]) // side).tolist() == [list(divmod(i, 32)) for i in range(0, 64, 4)]


def test_a_large_array_is_drawn_around_what_was_touched():
    source = "kernel void k(global float *a) { a[512 * 200 + 96 + get_global_id(0)] = 0; }"
    with clnb.trace() as trace:
        clnb.build(source)["k"](np.ones((512, 512), np.float32), global_size=16)
    [grid] = PictureLayout(trace.launches[0].record).buffers
    assert grid.rows == [GAP, *range(200, 208), GAP]
    assert grid.columns == [GAP, *range(96, 112), GAP]


@pytest.mark.parametrize(
    ("statement", "shape"),
    [("a[-5] = 1;", (4,)), ("a[get_global_id(2)] = 1;", (2, 3, 4)), ("a[0] = 1;", (1,))],
)
def test_odd_launches_can_be_drawn(statement, shape):
    kernel = clnb.build(f"kernel void k(global float *a) {{ if (a) {statement} }}")["k"]
    with clnb.trace() as trace:
        try:
            kernel(np.ones(shape, np.float32), global_size=shape[::-1])
        except clnb.KernelError:
            assert "outside a" in repr(trace)
    picture = Image.open(io.BytesIO(render.as_bundle(trace.launches[0].picture)["image/png"]))
    assert len(squares(np.asarray(picture), WARP)) >= 1


def test_a_loop_of_launches_shows_one():
    kernel = clnb.build(SOURCE)["unused"]
    with clnb.trace() as trace:
        for _ in range(3):
            kernel(np.ones(1, np.float32), global_size=1)
    assert repr(trace).count("kernel void unused") == 1
    assert repr(trace).endswith("display the trace's .launches[1].")
