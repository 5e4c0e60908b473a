"""Counts and costs against figures worked out on paper."""

import numpy as np
import pytest

import clnb


def traced(source, *arguments, model=None, **sizes):
    [kernel] = clnb.build(source).kernels.values()
    with clnb.trace(**(model or {})) as trace:
        kernel(*arguments, **sizes)
    [launch] = trace.launches
    return launch


def body(statements, items=32, group=None, model=None):
    """Traces statements that start on line 3, with `i` and the arrays `a` and `out`."""
    source = (
        "kernel void k(global const float *a, global float *out) {\n"
        f"    int i = get_global_id(0);\n{statements}\n}}"
    )
    a, out = np.ones((2, 4096), np.float32)
    return traced(source, a, out, global_size=items, local_size=group or items, model=model)


def floats(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    ("index", "coalescing", "verdict"),
    [
        ("i", 1, "each warp uses every byte that it fetches"),
        ("31 - i", 1, "each warp uses every byte"),
        ("i ^ 5", 1, "each warp uses every byte"),
        ("i + 1", 0.8, "neighbouring elements"),
        ("0", 0.125, "the same or neighbouring"),
        ("2 * i", 0.5, "line 3 reads a with a stride of 2 floats, so each warp fetches 2× the"),
        ("32 * i", 0.125, "stride of 32 floats"),
        (
            "64 * i",
            0.125,
            "line 3 reads a with a stride of 64 floats, so each warp fetches 8× the bytes that it "
            "uses",
        ),
        ("i * i * 4 + 8 * i", 0.125, "line 3 reads a at scattered places"),
    ],
)
def test_coalescing(index, coalescing, verdict):
    launch = body(f"float x = a[{index}];\nout[i] = x;")
    assert launch.lines[3].coalescing == coalescing
    assert (launch.lines[3].global_reads, launch.lines[4].global_writes) == (32, 32)
    assert launch.lines[4].coalescing == 1
    assert verdict in launch.verdict


@pytest.mark.parametrize(("index", "scattered"), [("i", False), ("3 * i", True)])
def test_work_items_that_a_branch_leaves_out_do_not_make_an_access_scattered(index, scattered):
    launch = body(f"if (0x9A41C265u >> i & 1)\nout[i] = a[{index}];")
    assert any(verdict.kind == "coalescing" for verdict in launch.verdicts) == scattered


TRANSPOSE = """\
kernel void transpose(global const float *a, global float *out) {
    local float tile[32][WIDTH];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = a[y * 32 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * 32 + x] = tile[x][y];
}"""


@pytest.mark.parametrize(("width", "ways"), [(32, 32), (33, 1), (34, 2), (36, 4)])
def test_a_tile_read_by_column(width, ways):
    a, out = np.arange(1024, dtype=np.float32).reshape(32, 32), floats(32, 32)
    source = TRANSPOSE.replace("WIDTH", str(width))
    launch = traced(source, a, out, global_size=(32, 32), local_size=(32, 32))
    assert (launch.lines[4].bank_conflict, launch.lines[6].bank_conflict) == (1, ways)
    assert (launch.total.coalescing, launch.barriers, launch.complete) == (1, 1, True)
    assert [v.line for v in launch.verdicts] == ([6] if ways > 1 else [])
    assert all(f"tile[32][{width + 1}]" in verdict.cure for verdict in launch.verdicts)
    assert np.array_equal(out, a.T)


@pytest.mark.parametrize(
    ("element", "index", "ways"),
    [
        ("float", "7", 1),
        ("float", "i / 16 * 32", 2),
        ("float", "2 * i", 2),
        ("char", "i", 1),
        ("char", "8 * i", 2),
        ("long", "i", 1),
        ("float4", "i", 1),
        ("float4", "2 * i", 2),
        ("float4", "8 * i", 8),
    ],
)
def test_banks(element, index, ways):
    launch = body(f"local {element} shared[256];\n{element} x = shared[{index}];")
    assert (launch.lines[4].local_reads, launch.lines[4].bank_conflict) == (32, ways)


def test_padding_is_tried_before_it_is_advised():
    column = "local float t[32][8];\nt[i][0] = 1;\n"
    [verdict] = body(column).verdicts
    assert "(an 8-way conflict)" in verdict.message and "Pad each row" in verdict.cure
    # Padded to 33, the other diagonal would fall on one bank.
    [verdict] = body("local float t[32][32];\nt[i][0] = 1;\nt[i][31 - i] = 2;").verdicts
    assert "Pad each row" not in verdict.cure and "different columns" in verdict.cure


def test_the_model_is_adjustable():
    statements = "local float t[1024];\nt[16 * i] = a[4 * i];"
    figures = [
        (line.coalescing, line.bank_conflict)
        for model in ({}, {"sector_bytes": 8, "banks": 16}, {"warp_size": 4}, {"bank_bytes": 8})
        for line in [body(statements, model=model).lines[4]]
    ]
    assert figures == [(0.25, 16), (0.5, 16), (0.25, 2), (0.25, 8)]


@pytest.mark.parametrize("value", [0, -32, 2.5, "32", True, 10**9])
def test_a_senseless_model_is_refused(value):
    with pytest.raises(clnb.ArgumentError, match="warp_size"), clnb.trace(warp_size=value):
        pass


MATMUL = """\
kernel void matmul(global const float *a, global const float *b, global float *c) {
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
    float sum = 0;
#if TILE
    local float left[TILE][TILE], right[TILE][TILE];
    int u = get_local_id(0), v = get_local_id(1);
    for (int start = 0; start < n; start += TILE) {
        left[v][u] = a[y * n + start + u];
        right[v][u] = b[(start + v) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += left[v][k] * right[k][u];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#else
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
#endif
    c[y * n + x] = sum;
}"""


@pytest.mark.parametrize("tile", [0, 4, 8])
def test_tiling_cuts_global_reads_by_the_tile_size(tile):
    arrays = floats(3, 16, 16)
    source = MATMUL.replace("TILE", str(tile))
    launch = traced(source, *arrays, global_size=(16, 16), local_size=(tile or 8,) * 2)
    assert launch.total.global_reads == 2 * 16**3 // (tile or 1)
    assert set(launch.work_items.global_reads) == {32 // (tile or 1)}
    assert set(launch.work_items.global_writes) == {1}
    assert launch.barriers == (2 * 16 // tile if tile else 0)


@pytest.mark.parametrize(
    "statements",
    [
        # Pairing each work-item's n-th access would mix the passes of all of these.
        "for (int k = 0; k < 4; k++) if (i / 8 == k) out[k * 32 + i % 8 * 8] = 1;",
        "int k = -1; while (++k < 4) { if (i / 8 != k) continue; out[i % 8 * 8] = 1; }",
        "for (int k = 0; ; k++) if (i / 8 == k) { out[i % 8 * 8] = 1; break; }",
        "for (int j = 0; j < 2; j++) for (int k = 0; k < 2; k++)"
        " if (i / 8 == 2 * j + k) out[i % 8 * 8] = 1;",
    ],
)
def test_passes_of_a_loop_are_not_mixed(statements):
    # Four requests, of 8 work-items and 8 sectors each.
    [site] = body(statements).record.sites
    assert (site.used, site.fetched) == (4 * 32, 4 * 256)


def test_work_items_that_skip_a_pass_are_not_paired_with_a_later_one():
    launch = body("for (int k = 0; k < 2; k++) if (i % 2 == k) out[i] = 1;")
    assert launch.lines[3].coalescing == 0.5


@pytest.mark.parametrize(
    "detour",
    [
        "if (i % 2) x = 1; else x = 2;",
        "for (int k = 0; k < i; k++) x++;",
        "do { x++; } while (x < i);",
        "switch (i % 3) { case 0: x = 1; break; case 1: x = 2; }",
        "while (1) { if (x++ > i) break; }",
    ],
)
def test_a_warp_meets_again_after_it_splits(detour):
    launch = body(f"for (int pass = 0; pass < 2; pass++) {{ int x = 0;\n{detour}\nout[i] = x; }}")
    assert launch.lines[5].coalescing == 1
    assert [n for n, line in launch.lines.items() if line.divergence] == [4]


def test_divergence_is_counted_by_warp():
    guards = "if (i < 64) out[i] = 0;\nif (i < 250) out[i] = 1;\n"
    launch = body(guards + "if (i % 2) out[i] = 2; else out[i] = a[i];", 256)
    assert [launch.lines[n].divergence for n in (3, 4, 5)] == [0, 1 / 8, 1]
    assert [v.line for v in launch.verdicts if v.kind == "divergence"] == [5]


def test_the_guard_at_the_end_of_an_array_gets_no_verdict():
    launch = body("if (i < 50) out[i] = 0;", 64)
    assert (launch.lines[3].divergence, launch.verdicts) == (0.5, [])


def test_tiny_groups_in_a_real_launch_are_pointed_out():
    assert "only 1 work-item, so most of each warp" in body("out[i] = 0;", 257, 1).notes[0]
    assert not body("out[i] = 0;", 16, 4).notes


def test_warps_do_not_span_groups():
    assert body("out[i] = 0;", items=32, group=4).total.coalescing == 0.5


def test_two_calls_of_a_helper_are_two_requests():
    source = """\
void put(global float *to, int i) { to[i] = 1; }
kernel void k(global float *out) {
    int i = get_global_id(0);
    if (i % 2) put(out, i); else put(out, i);
}"""
    launch = traced(source, floats(32), global_size=32, local_size=32)
    assert (launch.lines[1].global_writes, launch.lines[1].coalescing) == (32, 0.5)


def test_accesses_through_macros_helpers_vectors_and_atomics():
    source = """\
#define AT(p, i) (*((p) + (i)))
float twice(global const float *p, int i) { return AT(p, 2 * i); }
kernel void k(global const float *a, global int *count, local float *scratch, constant int *c) {
    int i = get_global_id(0);
    scratch[i - 10] = twice(a, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 v = ((global const float4 *)a)[i];
    atomic_add(count + 1, c[2]);
}"""
    arguments = floats(64), np.zeros(2, np.int32), clnb.local(4), np.arange(3, dtype=np.int32)
    launch = traced(source, *arguments, global_size=4, local_size=4, global_offset=10)
    rows = launch.accesses[launch.accesses.x == 13]
    assert rows[["kind", "buffer", "space", "element", "elements", "line", "phase"]].tolist() == [
        ("read", "a", "global", 26, 1, 2, 0),
        ("write", "scratch", "local", 3, 1, 5, 0),
        ("read", "a", "global", 52, 4, 7, 1),
        ("read", "c", "constant", 2, 1, 8, 1),
        ("atomic", "count", "global", 1, 1, 8, 1),
    ]
    assert launch.work_items[3].tolist() == (13, 0, 0, 4, 1, 0, 1)
    assert (launch.lines[7].coalescing, launch.lines[8].atomics) == (1, 4)
    assert "updates one element of count from up to 4 work-items" in launch.verdicts[-1].message
    assert arguments[1].tolist() == [0, 8]  # the simulator worked on a copy


def test_a_group_copy_is_shared_among_the_work_items():
    launch = body(
        "local float t[64];\n"
        "event_t e = async_work_group_copy(t, a, 64, 0); wait_group_events(1, &e);"
    )
    assert set(launch.work_items.global_reads) == set(launch.work_items.local_writes) == {2}
    assert (launch.lines[4].coalescing, launch.lines[4].bank_conflict) == (1, 1)


def test_one_field_of_a_struct():
    source = """\
typedef struct { float x, y, z, mass; } Body;
kernel void k(global Body *bodies) { bodies[get_global_id(0)].mass = 1; }"""
    bodies = np.zeros(32, [(name, np.float32) for name in ("x", "y", "z", "mass")])
    launch = traced(source, bodies, local_size=32)
    assert launch.accesses.element.tolist() == list(range(32))
    assert launch.total.coalescing == 0.25
    assert "4 bytes of each 16-byte element of bodies" in launch.verdict


def test_images_are_traced_by_the_pixel():
    source = """\
kernel void k(read_only image2d_t from, write_only image2d_t to) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, p, read_imagef(from, (int2)(4 - p.x, p.y)));
}"""
    images = clnb.image(np.zeros((3, 5, 3), np.uint8)), clnb.image(width=5, height=3)
    accesses = traced(source, *images, global_size=(5, 3)).accesses
    rows = accesses[(accesses.x == 1) & (accesses.y == 2)]
    assert rows[["buffer", "space", "element"]].tolist() == [
        ("from", "image", 13),
        ("to", "image", 11),
    ]


def test_an_array_passed_twice_goes_by_its_first_name():
    a = floats(32)
    source = "kernel void k(global float *a, global float *b) { b[get_global_id(0)] = 2; }"
    assert set(traced(source, a, a).accesses.buffer) == {"a"}


def test_lines_of_a_header_are_kept_apart(tmp_path):
    (tmp_path / "get.h").write_text("\nfloat get(global float *p, int i) { return p[8 * i]; }\n")
    source = (
        '#include "get.h"\nkernel void k(global float *a) { get(a, get_global_id(0)); a[1]=0; }'
    )
    kernel = clnb.build(source, defines={"UNUSED": 1}, include_dirs=[tmp_path])["k"]
    with clnb.trace() as trace:
        kernel(floats(256), global_size=32, local_size=32)
    (file, line), own = trace.lines
    assert (file.endswith("get.h"), line, own) == (True, 2, 2)
    assert trace.launches[0].verdict.startswith(f"line 2 of {file} reads a")
    assert trace.lines[1].global_reads == 0
    with pytest.raises(KeyError, match="no line 9"):
        trace.lines[9]


def test_random_gathers_agree_with_a_count_by_hand():
    source = """\
kernel void k(global const int *index, global const float *a) {
    local float t[512];
    int j = index[get_global_id(0)];
    if (j >= 0) t[j] = a[j];
}"""
    random = np.random.default_rng(4)
    for spread in (8, 60, 512):
        index = random.integers(-spread // 3, spread, 96, dtype=np.int32)
        line = traced(source, index, floats(512), global_size=96, local_size=48).lines[4]
        warps = [{j for j in w if j >= 0} for w in np.split(index, [32, 48, 80])]
        sectors = sum(len({j // 8 for j in warp}) for warp in warps)
        assert line.coalescing == sum(map(len, warps)) / (8 * sectors)
        assert line.bank_conflict == max(np.bincount([j % 32 for j in w]).max() for w in warps)


FOUR = "float x, y, z, w;"
# The declaration of T, a statement, its bytes, and the bytes of each access that moves them.
WIDE_ACCESSES = {
    "struct": (f"typedef struct {{ {FOUR} }} T;", "b[i] = a[i];", 16, 4),
    "aligned": (
        f"typedef struct __attribute__((aligned(16))) {{ {FOUR} }} T;",
        "b[i] = a[i];",
        16,
        16,
    ),
    "pairs": ("typedef struct { float2 p, q, r; } T;", "b[i] = a[i];", 24, 8),
    "bytes": ("typedef struct { uchar r, g, b, a; } T;", "b[i] = a[i];", 4, 1),
    "packed": ("typedef struct __attribute__((packed)) { int n; } T;", "b[i].n = a[i].n;", 4, 1),
    "float3": ("typedef float3 T;", "b[i] = a[i];", 16, 16),
    "float4": ("typedef float4 T;", "b[i] = a[i];", 16, 16),
    "float8": ("typedef float8 T;", "b[i] = a[i];", 32, 16),
    "vload3": ("typedef float T;", "vstore3(vload3(i, a), i, b);", 12, 4),
    "vload4": ("typedef float T;", "vstore4(vload4(i, a), i, b);", 16, 4),
    "cast": ("typedef float T;", "((SPACE float4 *)b)[i] = ((SPACE float4 *)a)[i];", 16, 16),
}


def moving(case, space):
    declaration, statement, size, _ = WIDE_ACCESSES[case]
    source = f"""{declaration} kernel void k({space} void *from, {space} void *to) {{
        int i = get_global_id(0); {space} T *a = from, *b = to; {statement} }}"""
    kernel = clnb.build(source.replace("SPACE", space))["k"]
    make = clnb.local if space == "local" else lambda nbytes: np.zeros(nbytes, np.uint8)
    with clnb.trace() as trace:
        kernel(make(32 * size), make(32 * size), global_size=32, local_size=32)
    return kernel, trace.launches[0]


@pytest.mark.parametrize("case", WIDE_ACCESSES)
def test_an_access_is_wide_only_where_it_is_aligned(case, simulator):
    *_, size, width = WIDE_ACCESSES[case]
    kernel, launch = moving(case, "global")
    counts = set(launch.work_items.global_reads), set(launch.work_items.global_writes)
    assert counts == ({size // width}, {size // width})
    assert launch.total.coalescing == pytest.approx(width / size)
    if case != "aligned":  # which this LLVM copies in halves, although it may use one access
        assert kernel.assembly("ptx").text.count("st.global") == size // width


@pytest.mark.parametrize(
    ("case", "ways"), [("struct", 4), ("aligned", 1), ("vload3", 1), ("vload4", 4), ("float8", 2)]
)
def test_the_banks_serve_each_piece_by_itself(case, ways, simulator):
    assert moving(case, "local")[1].total.bank_conflict == ways


def test_a_cast_of_a_local_element_is_one_access(simulator):
    source = """kernel void k(global float4 *out) {
        local float tile[128] __attribute__((aligned(16)));
        int l = get_local_id(0);
        *(local float4 *)&tile[4 * l] = 1;
        out[l] = *(local float4 *)&tile[4 * l];
    }"""
    total = traced(source, floats(128), local_size=32, global_size=32).total
    assert (total.local_reads, total.local_writes, total.bank_conflict) == (32, 32, 1)


def test_the_cure_for_pieces_is_one_of_those_that_work(simulator):
    source = f"""typedef struct {{ {FOUR} }} P;
    kernel void k(global P *p, global float *a) {{
        int i = get_global_id(0);
        p[i] = (P){{1, 2, 3, 4}};
        float4 v = vload4(i, a);
    }}"""
    points = np.zeros(32, [(name, np.float32) for name in "xyzw"])
    verdicts = traced(source, points, floats(128), local_size=32, global_size=32).verdicts
    cures = {verdict.line: verdict.cure for verdict in verdicts}
    assert "line 5 reads 16 bytes of a in pieces of 4, so each warp fetches 4×" in str(verdicts[1])
    assert "__attribute__((aligned(16)))" in cures[4] and "pointer to the vector type" in cures[5]


def test_pieces_that_overrun_stay_in_their_requests(simulator):
    source = "kernel void k(global float *a) { if (vload4(get_global_id(0), a).x) a[0] = 0; }"
    kernel = clnb.build(source)["k"]
    with pytest.raises(clnb.KernelError), clnb.trace() as trace:
        kernel(np.zeros(100, np.float32), global_size=32, local_size=32)
    assert trace.launches[0].accesses.element.tolist() == list(range(128))
    assert trace.launches[0].total.coalescing == 0.25
