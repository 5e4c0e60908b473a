"""What a recording holds, for launches small and large."""

from pathlib import Path

import numpy as np
import pytest
from debugging import TOTAL, debugged, kernel_of, line_with, opened_at

import clnb

pytestmark = pytest.mark.usefixtures("cpu")

KINDS = """typedef struct { float2 at; int hits; } Ball;
kernel void kinds(global Ball *balls, global float *a, local int *spare) {
    local int tile[2][4];
    int i = get_global_id(0), late;
    if (i % 2) late = i;
    global float *past = a + 3 * i - 1, *none = 0;
    local int *cell = &tile[1][i];
    global int *field = &balls[i].hits;
    int *own = &late;
    float3 v;
    v.y = 0.1f;
    uint row[2];
    row[1] = -1;
    Ball half_set;
    half_set.hits = 4;
    Ball copy = half_set;
    a[i] = v.y;
}"""


def totalled(groups, size=64, at=None):
    a, sums = np.arange(groups * size, dtype=np.int32), np.zeros(groups, np.int32)
    return debugged(TOTAL, a, sums, global_size=a.size, local_size=size, at=at), a, sums


def test_pointers_vectors_and_unset_values_are_readable():
    balls = np.zeros(4, [("at", "f4", 2), ("hits", "i4")])
    recorded = debugged(
        KINDS, balls, np.zeros(4, np.float32), clnb.local(2), global_size=4, local_size=4
    )
    assert recorded.steps(2)[-1].variables == {
        **{"balls": "&balls[0]", "a": "&a[0]", "spare": "&spare[0]", "i": 2, "late": None},
        **{"past": "&a[5]", "none": "NULL", "cell": "&tile[1][2]", "field": "&balls[2].hits"},
        **{"own": "&late", "v": (None, np.float32(0.1), None), "row": [None, 2**32 - 1]},
        **{name: {"at": (None, None), "hits": 4} for name in ("half_set", "copy")},
    }
    assert recorded.values("late", 5).tolist() == [[None, 1, None, 3]]
    assert recorded.values("past", 6).tolist() == [["&a[-1]", "&a[2]", "&a[5]", "&a[8]"]]
    assert recorded.values("row", 13)[0, 0].tolist() == [None, 2**32 - 1]


def test_a_work_item_has_only_its_own_lines():
    recorded, _, sums = totalled(2, size=4)
    assert [step.line for step in recorded.steps(5)] == [3, 4, 5, 6, 7, 8, 5, 6, 7, 5, 10]
    assert sums.tolist() == [6, 22], "the real launch follows"


def test_a_line_lasts_until_its_call_has_returned():
    source = "void bump(int *n) {\n*n += 1;\n}\nkernel void k() {\nint n = 1;\nbump(&n);\n}"
    recorded = debugged(source, global_size=1)
    assert recorded.values("n", 6).tolist() == [[2]]
    found = [(step.line, step.variables["n"]) for step in recorded.steps(0)]
    assert found == [(5, 1), (6, 2), (2, "&n")]


def test_a_loop_on_one_line_has_a_pass_for_each_turn():
    source = "kernel void k() {\nint s = 0;\nfor (int j = 1; j < 4; j++) s += j;\n}"
    recorded = debugged(source, global_size=1)
    assert recorded.values("s", 3).ravel().tolist() == [1, 3, 6, 6]
    assert recorded.values("j", 3).ravel().tolist() == [1, 2, 3, 4]


def test_running_waiting_and_finished():
    source = """kernel void k() {
        int i = get_global_id(0);
        if (i == 3) return;
        if (i)
            i++;
        i--;
    }"""
    line, table = opened_at(debugged(source, global_size=4, at={"line": 5}))
    assert line == 5
    assert [row["state"] for row in table.values()] == ["waiting", "running", "running", "finished"]
    assert [row["i"] for row in table.values()] == ["0", "2*", "3*", "3"]


def test_a_large_launch_shows_chosen_groups_and_stays_exact():
    recorded, a, sums = totalled(1200, at={"groups": [3, 700], "work_item": 64 * 1100})
    assert recorded.groups == [(3,), (700,), (1100,)]
    write = recorded.last_write("sums", 1199)
    assert (write.work_item, write.line, write.value) == ((64 * 1199,), 10, a[-64:].sum())
    assert recorded.compare(sums=sums).ok
    strides = recorded.values("stride", 8)
    assert strides.shape == (6, a.size)
    assert strides.count(axis=1).tolist() == [1200 * n for n in (32, 16, 8, 4, 2, 1)]
    assert recorded.steps(64 * 900 + 5)[0].variables["id"] == 5
    local = recorded.last_write("part", 1, group=900)
    assert (local.work_item, local.value) == ((64 * 900 + 1,), a.reshape(-1, 64)[900, 1::2].sum())
    assert recorded.launches[0]._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")


def test_a_shown_group_sees_what_the_others_wrote():
    source = "kernel void k(global int *n) {\nint ticket = atomic_inc(n);\n}"
    place = {"work_item": 39_999, "line": 2}
    recorded = debugged(source, np.zeros(1, np.int32), global_size=40_000, local_size=8, at=place)
    assert opened_at(recorded)[1]["39999"]["ticket"] == "39999*"
    assert recorded.last_write("n", 0).value == 40_000


def test_ids_follow_the_offset_and_arrays_their_shape():
    source = """kernel void k(global float *a) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x > 10) a[(y - 20) * 4 + x - 10] = x;
    }"""
    sizes = {"global_size": (4, 2), "local_size": (2, 1), "global_offset": (10, 20)}
    recorded = debugged(source, np.zeros((2, 4), np.float32), **sizes)
    assert recorded.values("x", 2).tolist() == [[[10, 11, 12, 13]] * 2]
    assert recorded.last_write("a", (1, 2)) == recorded.last_write("a", 6)
    assert recorded.last_write("a", (1, 2)).work_item == (12, 21)
    assert recorded.last_write("a", (1, 0)) is None


def test_wide_writes_images_and_an_array_passed_twice():
    source = """kernel void k(global float *a, global float *b, write_only image2d_t out) {
        int i = get_global_id(0);
        vstore4((float4)(i), i, a);
        write_imagef(out, (int2)(i, 1), (float4)(0.5f));
    }"""
    a, out = np.zeros(8, np.float32), np.zeros((2, 2, 4), np.float32)
    recorded = debugged(source, a, a, out, global_size=2)
    assert [recorded.last_write("b", n).work_item for n in (3, 4, 7)] == [(0,), (1,), (1,)]
    assert recorded.last_write("out", (1, 1)).value == (0.5,) * 4
    assert recorded.compare(out=out, a=a).ok
    assert "image/png" in recorded.launches[0]._repr_mimebundle_()


def test_compare_names_the_first_wrong_element_and_its_writer():
    recorded, _, sums = totalled(4, size=8)
    found = recorded.compare(sums=sums + np.array([0, 0, 1, 1]))
    assert not found.ok
    assert found.wrong["sums"].tolist() == [False, False, True, True]
    assert (found.first.work_item, found.first.line, found.first.value) == ((16,), 10, sums[2])
    assert found._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")


def test_compare_minds_nan_tolerance_and_elements_without_a_write():
    source = "kernel void k(global float *a) { int i = get_global_id(0); a[i] = 1.0f * i / i; }"
    recorded = debugged(source, np.zeros(3, np.float32), global_size=2)
    assert recorded.compare(a=[np.nan, 1.00001, 0]).ok
    assert recorded.compare(a=[np.nan, 1.01, 0], tolerance=0.1).ok
    assert recorded.compare(a=[1, 1.01, 0]).wrong["a"].tolist() == [True, True, False]
    assert recorded.compare(a=[np.nan, 1, 1]).first is None


def test_lines_of_a_header(tmp_path):
    (tmp_path / "maths.h").write_text("int twice(int v) {\nv *= 2;\nreturn v;\n}", encoding="utf-8")
    source = '#include "maths.h"\nkernel void k() { int v = twice(4) + 1; }'
    with clnb.debug() as recorded:
        clnb.build(source, include_dirs=[tmp_path])["k"](global_size=1)
    assert recorded.values("v", 2).tolist() == [[9]]
    assert recorded.values("v", 2, file="maths.h").tolist() == [[8]]
    assert [step.file and Path(step.file).name for step in recorded.steps(0)] == [
        None,
        *["maths.h"] * 2,
    ]


def test_a_device_that_disagrees_is_pointed_out():
    source = """kernel void k(global int *n) {
        int before = n[0];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 0) n[0] = before + 1;
    }"""
    n = np.zeros(1, np.int32)
    recorded = debugged(source, n, global_size=4096, local_size=1)
    assert n[0] != recorded.last_write("n", 0).value
    assert "result differs" in repr(recorded)
    assert "result differs" not in repr(totalled(2)[0])


@pytest.mark.parametrize("body", ["n++;", "if (n) n++;"], ids=["counting", "stuck"])
def test_an_endless_loop_gives_its_start(body, monkeypatch):
    monkeypatch.setattr(clnb.config, "debug_seconds", 0.4)
    source = f"kernel void k(volatile global int *a) {{\nuint n = 0;\nwhile (a[0])\n{body}\n}}"
    with pytest.raises(clnb.KernelError) as caught, clnb.debug() as recorded:
        kernel_of(source)(np.ones(2, np.int32))
    assert caught.value.timed_out and not recorded.complete
    assert recorded.values("n", 4)[:3, 1].tolist() == ([1, 2, 3] if body == "n++;" else [0, 0, 0])
    assert "The loop on line 3" in repr(recorded)
    with pytest.raises(clnb.Error, match="not known"):
        recorded.last_write("a", 0)


def test_the_page_is_cut_short_but_python_is_not(monkeypatch):
    monkeypatch.setattr("clnb._debug.recording.MOST_STEPS", 5)
    recorded, _, _ = totalled(1)
    assert "first 5 steps" in repr(recorded)
    assert recorded.values("stride", 8)[:, 0].tolist() == [32, 16, 8, 4, 2, 1]
    assert recorded.steps(0)[-1].line == line_with(TOTAL, "sums[get")


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda d: d.values("strid", 8), "Did you mean stride"),
        (lambda d: d.values("stride", 3), "no variable stride on line 3"),
        (lambda d: d.values("id", 9), "8 and 10"),
        (lambda d: d.steps(16), "from 0 to 15"),
        (lambda d: d.steps((1, 1)), "from 0 to 15"),
        (lambda d: d.last_write("sum", 0), "Did you mean sums"),
        (lambda d: d.last_write("sums", 2), r"shape \(2,\)"),
        (lambda d: d.last_write("sums", 0.5), "whole numbers"),
        (lambda d: d.compare(sums=[1, 2, 3]), r"shape \(3,\)"),
        (lambda d: d.compare(), "Name an array"),
        (lambda d: d.at(groups=[2]), "from 0 to 1"),
        (lambda d: d.at(line="8"), "whole number"),
        (lambda d: d.at(loop_pass=1), "need a line"),
        (lambda d: clnb.debug("never_checked"), "no launch"),
    ],
)
def test_a_bad_question_says_what_is_there(ask, words):
    with pytest.raises(clnb.Error, match=words):
        ask(totalled(2, size=8)[0])


def test_a_place_that_is_not_there_loses_neither_launch_nor_recording():
    a, sums = np.ones(8, np.int32), np.zeros(1, np.int32)
    with pytest.raises(clnb.Error, match="no work-item 8"), clnb.debug(work_item=8) as recorded:
        kernel_of(TOTAL)(a, sums, global_size=8, local_size=8)
    assert sums[0] == recorded.last_write("sums", 0).value == 8
    assert "never runs line 8" in repr(recorded.at(work_item=7, line=8))
    assert "last loop_pass is 2" in repr(recorded.at(line=8, loop_pass=3))


def test_several_launches_and_the_limits_on_them(monkeypatch):
    monkeypatch.setattr("clnb._debug.debug.MOST_LAUNCHES", 2)
    add, n = kernel_of("kernel void add(global int *n) { n[0] += 1; }"), np.zeros(1, np.int32)
    with clnb.debug() as recorded:
        for _ in range(3):
            add(n)
    assert n[0] == 3
    assert [launch.last_write("n", 0).value for launch in recorded.launches[:2]] == [1, 2]
    with pytest.raises(clnb.Error, match="at most 2 launches"):
        recorded.launches[2].steps(0)
    with pytest.raises(clnb.Error, match="3 launches"):
        recorded.steps(0)
