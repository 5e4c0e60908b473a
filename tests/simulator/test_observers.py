"""What the engine tells those who watch it."""

import numpy as np
import pytest
from engines import Local, simulate, watch

from clnb._simulator.events import Observer, Stop
from clnb._simulator.values import Unset


def ints(count=8):
    return np.zeros(count, np.int32)


def kernel(body, before=""):
    """The body starts on line 2."""
    head = f"{before} kernel void k(global int *out) {{ int i = get_global_id(0);"
    return f"{head}\n{body}\n}}"


def test_an_access_has_its_lanes_offsets_values_and_calls():
    helper = "__attribute__((always_inline)) void put(global int *p, int v) { *p = v; }"
    seen = watch(kernel("if (i % 2) put(out + i, 10 * i);", helper), ints(), size=8, local=4)
    (write,) = seen.accesses
    assert (write.kind, write.region.name, write.size, write.site.line) == ("write", "out", 4, 1)
    assert [call.line for call in write.site.calls] == [2]
    assert write.offsets.tolist() == [4, 12, 20, 28] and write.values.tolist() == [10, 30, 50, 70]
    assert write.lanes.groups.tolist() == [0, 0, 1, 1] and write.lanes.local.tolist() == [1, 3] * 2


def test_chosen_groups_see_the_whole_grid():
    source = """kernel void k(global int *out) { int x = get_global_id(0), y = get_global_id(1);
        out[get_global_linear_id()] = 100 * x + y + 10000 * get_num_groups(1); }"""
    out = np.zeros((4, 6), np.int32)
    seen = watch(source, out, size=(6, 4), local=(3, 2), offset=(10, 20), groups=[3])
    assert out[2:, 3:].tolist() == [[21322, 21422, 21522], [21323, 21423, 21523]]
    assert np.count_nonzero(out) == 6 and seen.result.groups == 1
    ids = seen.setting.grid.global_id(seen.accesses[0].lanes.items)
    assert ids[:, -1].tolist() == [15, 23]


@pytest.mark.parametrize(
    ("body", "kind", "region", "items"),
    [
        ("out[i + 2] = 1;", "out-of-bounds", "out", [6, 7]),
        ("out[i - 1L] = 1;", "out-of-bounds", "out", [0]),
        ("if (i == 2) out[i - 3u] = 1;", "out-of-bounds", "out", [2]),
        ("int own[7], next[7]; own[i] = 1;", "out-of-bounds", "own", [7]),
        ("local int tile[7]; tile[i] = 1;", "out-of-bounds", "tile", [7]),
        ("constant int two[] = {1, 2}; out[i] = two[i / 3];", "out-of-bounds", "two", [6, 7]),
        ("atomic_inc(out + 2 * i);", "out-of-bounds", "out", [4, 5, 6, 7]),
        ("global int *p = i == 3 ? 0 : out; p[i] = 1;", "null", None, [3]),
        ("if (i < 2) *(global int *)(1L << 60) = 1;", "wild", None, [0, 1]),
        ("if (i < 3) *(global int2 *)(out + i) = 1;", "misaligned", "out", [1]),
        ("local int tile[4][4]; tile[1][i] = 1;", "index", "tile", [4, 5, 6, 7]),
        ("struct { int a[6], b[2]; } s; s.a[i] = 1;", "index", "s", [6, 7]),
        ("local int t[8]; async_work_group_copy(t, out, 8, 0);", "never-waited", None, range(8)),
    ],
)
def test_a_fault_names_its_region_and_lanes(body, kind, region, items):
    around = ints(24)
    seen = watch(kernel(body), around[8:16], size=8)
    (fault,) = seen.faults
    assert (fault.kind, fault.site.line, fault.region and fault.region.name) == (kind, 2, region)
    assert fault.lanes.items.tolist() == list(items)
    assert not around[:8].any() and not around[16:].any() and seen.result.stopped is None


@pytest.mark.parametrize(
    "body",
    [
        "local int t[2][4]; (&t[0][0])[i] = 1;",
        "int row[2][4], *end = &row[0][4]; end[-1] = 1;",
    ],
)
def test_a_pointer_may_walk_across_rows(body):
    assert watch(kernel(body), ints(), size=8).faults == []


def test_a_write_to_a_const_array_is_refused():
    data = ints()
    result = simulate("kernel void k(global const int *a) { *(global int *)a = 7; }", data)
    assert [fault.kind for fault in result.faults] == ["read-only"] and not data.any()


def test_overlapping_arguments_share_their_storage():
    source = """kernel void k(global int *a, global int *b, global int *c) {
        b[0] = 5; c[0] = a[2]; c[1] = a + 2 == b; c[2] = a == b; }"""
    data, out = ints(), ints()
    _, a, b, c = watch(source, data, data[2:], out).setting.regions
    assert (b.storage, b.start) == (a.storage, 8) and c.storage != a.storage
    assert out[:3].tolist() == [5, 1, 0]


def test_one_component_of_a_vector_is_written_alone():
    source = "kernel void k(global int4 *v) { v[0][get_global_id(0)] = v[1].z; }"
    data = np.arange(8, dtype=np.int32)
    read, write = watch(source, data, size=4).accesses
    assert (read.size, read.used) == (16, (8, 12))
    assert (write.size, write.offsets.tolist()) == (4, [0, 4, 8, 12]) and (data[:4] == 6).all()


PAIR = "typedef struct { char a; float3 b; } Pair;"
SOME = "int some(int v) { if (v < 6) return 1; }"


@pytest.mark.parametrize(
    ("body", "use", "name", "items"),
    [
        ("int x; if (i < 6) x = 1; out[i] = x * 2;", "write", "x", [6, 7]),
        ("int x; if (i) x = 1; if (x > 0) out[i] = 1;", "branch", "x", [0]),
        ("int x; if (i) x = 1; out[x] = 1;", "index", "x", [0]),
        ("int x; if (i) x = 1; atomic_add(out, x);", "builtin", "x", [0]),
        ("int own[8]; own[0] = own[1] = 1; out[i] = own[i / 3];", "write", "own", [6, 7]),
        ("int4 v; v.xyz = 1; out[i] = v[i / 2];", "write", "v", [6, 7]),
        ("float f; if (i < 7) f = 1; out[i] = sqrt(f);", "write", "f", [7]),
        (
            "for (int j = 0; j < 2; j++) { int t; if (i || !j) t = 1; out[i] = t; }",
            "write",
            "t",
            [0],
        ),
        ("local int t[8]; if (i) t[i] = 1; barrier(1); out[i] = t[7 - i];", "write", "t", [7]),
        ("local int count; if (i == 2) atomic_inc(&count);", "atomic", "count", [2]),
        ("Pair p, q; p.b = 1; q = p; if (!i) *(global Pair *)out = q;", "write", "p", [0]),
        ("uchar4 v; v.xyz = 1; if (i) v.w = 1; out[i] = as_int(v);", "write", "v", [0]),
        ("out[i] = some(i);", "write", "the result of some", [6, 7]),
    ],
)
def test_an_unset_value_is_followed_to_its_use(body, use, name, items):
    seen = watch(kernel(body, PAIR + SOME), ints(), size=8, options="-w -Wno-return-type")
    (event,) = seen.unsets
    assert (event.use, event.site.line, event.lanes.items.tolist()) == (use, 2, items)
    assert {seen.setting.origins[origin].name for origin in event.origins} == {name}


@pytest.mark.parametrize(
    "body",
    [
        "float f; if (i < 4) f = 1; f = sqrt(f); if (i < 4) out[i] = f;",
        "Pair p; p.a = 1; p.b.x = p.b.y = p.b.z = 2; if (!i) *(global Pair *)out = p;",
        "float3 v; v.xy = 1; v.z = 2; if (!i) *(global float3 *)out = v;",
        "int2 v, w = 1; v.x = 2; out[i] = ((int2)(-1, 0) ? v : w).y + select(v, w, (int2)(-1)).y;",
        "local int t[8]; int x; t[i] = x; t[i] = 3; out[i] = t[i];",
        "union { char c; int n; } u, w; u.c = 1; w = u; out[i] = w.c;",
    ],
)
def test_what_is_unset_but_has_no_effect_is_not_told(body):
    told = watch(kernel(body, PAIR), ints(), size=8).unsets
    assert [event for event in told if event.use != "local"] == []  # "local" is only a move


SYNC = "void sync() { barrier(CLK_LOCAL_MEM_FENCE); }"


@pytest.mark.parametrize(
    ("body", "missing"),
    [
        ("if (i < 6) sync();", [[6, 7]]),
        ("if (i == 5) return; sync();", [[5]]),
        ("if (i < 2) sync(); else sync();", [[2, 3], [0, 1]]),
        ("for (int j = 0; j < 2; j++) if (j == (i == 0)) sync();", [[0], [1, 2, 3]]),
        ("int j = 2; while (j--) { if (j == (i != 0)) continue; sync(); }", [[1, 2, 3], [0]]),
        ("if (i < 4) sync();", []),
        ("for (int j = 0; j < i; j++) out[i]++; sync();", []),
        ("for (int j = 0; j < 2; j++) { if (i & 1) goto away; back: sync(); continue;"
         " away: out[i]++; goto back; }", []),
    ],
)  # fmt: skip
def test_barriers_diverge_by_path_and_by_pass(body, missing):
    seen = watch(kernel(body, SYNC), ints(), size=8, local=4)
    assert [one.missing.items.tolist() for one in seen.barriers if one.missing] == missing
    assert {one.flags for one in seen.barriers} == {1} and seen.result.groups == 2
    assert bool(missing) == any(fault.kind == "barrier-divergence" for fault in seen.result.faults)


@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ("if (i & 1) i += 0; else i *= 1; out[i] = 1;", [8]),
        ("switch (i) { case 1: break; case 2: return; default: i *= 1; } out[i] = 1;", [7]),
        ("for (int j = 0; j < 3; out[i] = j++) if (i & 1) continue;", [8, 8, 8]),
        ("int j = 0; while (j++ < 3) { out[i] = 1; if (i & 1) continue; i *= 1; }", [8, 8, 8]),
        ("for (int j = 0; ; j++) if (j == i / 4) { out[i] = 1; break; } out[i] = 2;", [4, 4, 8]),
        ("for (int j = 0; j < 40 * i; j++) {} out[i] = 1;", [8]),
    ],
)
def test_lanes_meet_again_as_a_warp_does(body, counts):
    assert [one.lanes.count for one in watch(kernel(body), ints(), size=8).accesses] == counts


def test_branches_loops_and_post_dominators():
    body = "for (int j = 0; j < 2; j++)\n if (i < 3) out[i] = 1;\n out[i] = 2;"
    seen = watch(kernel(body), ints(), size=8)
    split = next(branch for branch in seen.branches if branch.site.line == 3)
    assert [lanes.count for _, lanes in split.ways] == [3, 5]
    flow = seen.setting.flow
    (loop,) = flow.loops
    assert loop.location.line == 2 and split.site.block.loop is loop
    assert flow.post_dominators[split.site.block] is split.ways[1][0]
    assert flow.post_dominators[loop.first] is seen.accesses[-1].site.block
    assert flow.post_dominators[flow.blocks[-1]] is None


def test_an_asynchronous_copy_is_made_where_it_is_waited_for():
    source = """kernel void k(global int *a, local int *t) {
        event_t e = async_work_group_copy(t, a, 6, 0);
        wait_group_events(1, &e); }"""
    seen = watch(source, ints(), Local(32), size=4)
    writes = [one for one in seen.accesses if one.kind == "write"]
    assert [(one.site.line, one.offsets.tolist()) for one in writes] == [
        (3, [0, 4, 8, 12]),
        (3, [16, 20]),
    ]


def test_a_debugger_sees_lines_variables_and_results():
    log = []

    class Debugger(Observer):
        def line(self, site, lanes):
            log.append(site.line)

        def assign(self, site, lanes, variable, value):
            assert not isinstance(value, Unset)
            log.append((variable.name, value.tolist()))

        def result(self, site, lanes, operands, value):
            log.append((site.instruction.opcode, *(one.tolist() for one in (*operands, value))))

    simulate(kernel("int never_read = i * 3;"), ints(), size=2, observers=[Debugger()])
    tail = [("i", [0, 1]), 2, ("mul", [0, 1], 3, [0, 3]), ("never_read", [0, 3]), 3]
    assert log[-5:] == tail and log[1][0] == "out"


def test_an_observer_can_stop_the_run():
    class Impatient(Observer):
        def access(self, event):
            raise Stop("enough")

    assert (
        simulate(kernel("out[i] = 1;"), ints(), observers=[Impatient()]).stopped.reason == "enough"
    )
