"""The sub-group and work-group functions, on the simulator and on an NVIDIA GPU, against NumPy."""

import math

import numpy as np
import pytest

import clnb
from clnb._building.headers import INCLUDE
from clnb._building.warps import WARP_FUNCTIONS
from clnb._clang.compiler import run_clang

TYPES = {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "float": "f4", "double": "f8"}
# One work-item, part of a warp, whole warps, and last warps that are not full in 1, 2 and 3-D.
GROUPS = [(1,), (7,), (32,), (256,), (100,), (5, 13), (3, 5, 7)]
OPERATIONS = {"add": np.add, "min": np.minimum, "max": np.maximum}
KERNEL = """kernel void calls(global const T *in, global T *out) {{
    uint me = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0)
        + get_local_id(0);
    uint size = get_local_size(0) * get_local_size(1) * get_local_size(2), lane = me % 32;
    uint lanes = min(32u, size - (me - lane));
    uint at = get_group_id(0) * size + me, all = get_num_groups(0) * size;
    T x = in[at];
    {lines}
}}"""


def run_and_compare(models, type_name="int", groups=GROUPS):
    """Each model gives what its expression should, from the values of one warp or group."""
    lines = "\n".join(f"out[{n} * all + at] = {text};" for n, (text, _, _) in enumerate(models))
    kernel = clnb.build(KERNEL.format(lines=lines), defines={"T": type_name})["calls"]
    for local in groups:
        size = math.prod(local)
        x = numbers(np.dtype(TYPES[type_name]), 3, size)
        out = np.full((len(models), *x.shape), 77, x.dtype)
        kernel(x, out, global_size=(3 * local[0], *local[1:]), local_size=local)
        for (text, scope, model), found in zip(models, out, strict=True):
            width = 32 if scope == "warp" else size
            for group, start in np.ndindex(3, -(-size // width)):
                team = group, slice(start * width, (start + 1) * width)
                np.testing.assert_array_equal(found[team], model(x[team]), f"{text} in {local}")


def numbers(dtype, *shape):
    """They fill both halves of a 64-bit type, and their sums are exact in any order."""
    highest = {"f4": 2**14, "f8": 2**43}.get(dtype.str[1:], 2 ** (8 * dtype.itemsize - 12))
    lowest = 0 if dtype.kind == "u" else -highest
    return np.random.default_rng(shape).integers(lowest, highest, shape).astype(dtype)


def exclusive(name, x):
    limits = (
        (-np.inf, np.inf) if x.dtype.kind == "f" else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    )
    first = np.array([{"add": 0, "max": limits[0], "min": limits[1]}[name]], x.dtype)
    return np.concatenate([first, OPERATIONS[name].accumulate(x, dtype=x.dtype)[:-1]])


def lanes(x):
    return np.arange(len(x))


def bits(chosen):
    return sum(1 << int(lane) for lane in np.flatnonzero(chosen))


@pytest.mark.parametrize("type_name", TYPES)
def test_reductions_scans_and_moves(type_name, device_with_warps):
    models = []
    for prefix, scope in [("sub_group", "warp"), ("work_group", "group")]:
        for name, join in OPERATIONS.items():
            models += [
                (f"{prefix}_reduce_{name}(x)", scope, join.reduce),
                (f"{prefix}_scan_inclusive_{name}(x)", scope, join.accumulate),
                (f"{prefix}_scan_exclusive_{name}(x)", scope, lambda x, n=name: exclusive(n, x)),
            ]
    last = "get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1"
    models += [
        ("sub_group_broadcast(x, lanes / 2)", "warp", lambda x: x[len(x) // 2]),
        ("sub_group_non_uniform_broadcast(x, lanes - 1)", "warp", lambda x: x[-1]),
        ("sub_group_broadcast_first(x)", "warp", lambda x: x[0]),
        (f"work_group_broadcast(x, {last})", "group", lambda x: x[-1]),
        ("sub_group_shuffle(x, lanes - 1 - lane)", "warp", lambda x: x[::-1]),
        (
            "sub_group_shuffle_xor(x, (lane ^ 5) < lanes ? 5 : 0)",
            "warp",
            lambda x: x[np.where(lanes(x) ^ 5 < len(x), lanes(x) ^ 5, lanes(x))],
        ),
        ("sub_group_shuffle_up(x, min(lane, 3u))", "warp", lambda x: x[(lanes(x) - 3).clip(0)]),
        (
            "sub_group_shuffle_down(x, min(lanes - 1 - lane, 3u))",
            "warp",
            lambda x: x[(lanes(x) + 3).clip(0, len(x) - 1)],
        ),
    ]
    run_and_compare(models, type_name)


def test_ids_and_sizes(device_with_warps):
    run_and_compare(
        [
            ("get_sub_group_local_id()", "warp", lanes),
            ("get_sub_group_size()", "warp", len),
            ("get_max_sub_group_size()", "group", lambda x: min(len(x), 32)),
            ("get_sub_group_id()", "group", lambda x: lanes(x) // 32),
            ("get_num_sub_groups()", "group", lambda x: math.ceil(len(x) / 32)),
            ("get_enqueued_num_sub_groups()", "group", lambda x: math.ceil(len(x) / 32)),
        ]
    )


def test_broadcasts_with_one_id_and_two(device_with_warps):
    run_and_compare([("work_group_broadcast(x, 40)", "group", lambda x: x[40])], groups=[(50,)])
    run_and_compare([("work_group_broadcast(x, 2, 9)", "group", lambda x: x[47])], groups=[(5, 13)])


def test_votes_and_ballots(device_with_warps):
    odd = "sub_group_ballot(x % 2 || lane == lanes / 2)"

    def votes(x):
        return (x % 2 == 1) | (lanes(x) == len(x) // 2)

    models = [
        ("!!sub_group_any(x % 40 == 0)", "warp", lambda x: any(x % 40 == 0)),
        ("!!sub_group_all(x % 40)", "warp", lambda x: all(x % 40)),
        ("!!work_group_any(x % 150 == 0)", "group", lambda x: any(x % 150 == 0)),
        ("!!work_group_all(x % 150)", "group", lambda x: all(x % 150)),
        (f"{odd}.x", "warp", lambda x: bits(votes(x))),
        (f"{odd}.y | {odd}.z | {odd}.w", "warp", lambda x: 0),
        (f"!!sub_group_inverse_ballot({odd})", "warp", votes),
        (f"!!sub_group_ballot_bit_extract({odd}, lanes - 1)", "warp", lambda x: votes(x)[-1]),
        (f"sub_group_ballot_bit_count({odd})", "warp", lambda x: votes(x).sum()),
        (f"sub_group_ballot_inclusive_scan({odd})", "warp", lambda x: votes(x).cumsum()),
        (f"sub_group_ballot_exclusive_scan({odd})", "warp", lambda x: votes(x).cumsum() - votes(x)),
        (f"sub_group_ballot_find_lsb({odd})", "warp", lambda x: np.flatnonzero(votes(x))[0]),
        (f"sub_group_ballot_find_msb({odd})", "warp", lambda x: np.flatnonzero(votes(x))[-1]),
    ]
    orders = {"eq": np.equal, "lt": np.less, "le": np.less_equal}
    orders |= {"gt": np.greater, "ge": np.greater_equal}
    for name, order in orders.items():
        masks = lambda x, order=order: [bits(order(lanes(x), me)) for me in lanes(x)]  # noqa: E731
        models.append((f"get_sub_group_{name}_mask().x", "warp", masks))
    run_and_compare(models, "uint")


def test_shuffles_and_ballots_inside_a_branch(device_with_warps):
    run_and_compare(
        [
            (
                "x % 2 ? sub_group_ballot(1).x : 0",
                "warp",
                lambda x: np.where(x % 2, bits(x % 2), 0),
            ),
            (
                "x % 2 ? sub_group_broadcast_first(x) : 0",
                "warp",
                lambda x: np.where(x % 2, x[np.argmax(x % 2)], 0),
            ),
            (
                "lane % 2 ? sub_group_shuffle(x, 1) : 0",
                "warp",
                lambda x: np.where(lanes(x) % 2, x[1 % len(x)], 0),
            ),
            ("work_group_reduce_add(x)", "group", np.sum),  # the others wait at its barrier
        ],
        "uint",
    )


@pytest.mark.parametrize(
    ("body", "waits"),
    [
        ("SWAP;", True),
        ("for (int bit = 16; bit; bit /= 2) SWAP;", True),
        ("for (int j = i; j < n; j += 64) x++; SWAP;", True),
        ("if (i < n) x = a[i]; if (n > 3 * get_group_id(0)) SWAP;", True),
        ("if (get_sub_group_id() == 0) x = swapped(x, n);", True),
        ("if (i < n) SWAP;", False),
        ("if (i >= n) return; SWAP;", False),
        ("x = swapped(x, i);", False),
        ("x = i % 2 ? sub_group_ballot(1).x : 0;", False),
        ("if (n && i) SWAP;", False),
        ("int go = n && i; if (go) SWAP;", False),
        ("int go = 0; if (i) go = 1; if (go) SWAP;", False),
        ("int j = 0; while (j < i) j++; if (j) SWAP;", False),
        ("for (int j = 0; j < n; j++) { SWAP; if (x) break; }", False),
        ("for (int j = 0; j < n; j++) { if (x) continue; SWAP; }", False),
        ("int go = 0, *p = &go; *p = i; if (go) SWAP;", False),
        ("int go = 0; set(&go, i); if (go) SWAP;", False),
        ("int go[2] = {0, i}; if (go[n]) SWAP;", False),
        ("int2 go = 0; go.y = i; if (go.y) SWAP;", False),
        ("if (atomic_inc(a)) SWAP;", False),
        ("if (a[0]) SWAP;", False),
        ("if (min(i, n)) SWAP;", False),
        ("switch (i) { case 1: SWAP; }", False),
        ("if (i) goto end; SWAP; end:;", False),
    ],
)
def test_on_nvidia_a_shuffle_waits_only_if_every_lane_will_come(simulator, body, waits):
    program = clnb.build(
        """#define SWAP x += sub_group_shuffle_xor(x, 1)
        void set(int *to, int x) { *to = x; }
        int swapped(int x, int times) { while (times--) SWAP; return x; }
        kernel void k(global int *a, int n) { int i = get_global_id(0), x = a[i]; BODY a[i] = x; }
        """.replace("BODY", body)
    )
    assert ("activemask" not in str(program["k"].assembly("ptx"))) == waits


def test_a_shuffle_waits_for_lanes_that_a_loop_of_atomics_has_parted(device_with_warps):
    source = """kernel void swap(global int *count, global int *out) {
        int i = get_global_id(0);
        for (int turn = 0; turn < i % 7; turn++)
            atomic_inc(count);
        out[i] = sub_group_shuffle_xor(i, 1);
    }"""
    swap, out = clnb.build(source, options="-cl-opt-disable")["swap"], np.zeros(80, np.int32)
    swap(np.zeros(1, np.int32), out, global_size=80, local_size=40)
    np.testing.assert_array_equal(out, np.arange(80) ^ 1)


def test_a_shuffle_after_a_loop_of_uneven_length(device_with_warps):
    program = clnb.build("""kernel void swap(global const int *turns, global int *out) {
        int i = get_global_id(0), sum = 0;
        for (int turn = 0; turn < turns[i]; turn++)
            sum += turns[turn];
        if (sum % 2)
            out[i] = -1;
        int theirs = sub_group_shuffle_xor(sum, 1);
        if (sum % 2)
            out[i] *= -theirs;
        else
            out[i] = theirs;
    }""")
    turns, out = np.random.default_rng(0).integers(0, 64, 128, np.int32), np.zeros(128, np.int32)
    program["swap"](turns, out, global_size=128, local_size=64)
    sums = np.concatenate([[0], turns.cumsum()])[turns]
    np.testing.assert_array_equal(out, sums[np.arange(128) ^ 1])


@pytest.mark.parametrize("options", ["", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-opt-disable"])
def test_barriers_helpers_and_the_kernels_own_local_memory(options, device_with_warps):
    source = """#pragma OPENCL EXTENSION cl_khr_subgroups : enable
    int total(int x) { return work_group_reduce_add(x); }
    kernel void mix(global int *out, local int *given) {
        local int own[48];
        int me = get_local_id(0);
        own[me] = me;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group);
        given[me] = own[me ^ 1];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        int sum = 0;
        for (int turn = 0; turn < 20; turn++)
            sum += total(turn);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[me] = sum + given[47 - me];
    }"""
    program, out = clnb.build(source, options=options), np.zeros(48, np.int32)
    assert not program.diagnostics
    program["mix"](out, clnb.local(48), global_size=48, local_size=48)
    np.testing.assert_array_equal(out, 48 * 190 + (np.arange(48)[::-1] ^ 1))


def test_the_macros_say_that_the_functions_are_there(device_with_warps):
    program = clnb.build("""
    #if defined(cl_khr_subgroups) && defined(cl_khr_subgroup_shuffle)
    typedef struct { char warp; long lanes; } Found;
    kernel void look(global Found *out) { out->lanes = sub_group_reduce_add(1); }
    #endif""")
    out = np.zeros(1, [("warp", "i1"), ("lanes", "i8")])
    program["look"](out, global_size=1)
    assert out["lanes"] == 1


def test_a_programs_own_function_keeps_its_name(device_with_warps):
    program = clnb.build("""
    int work_group_reduce_add(int x, int y) { return x + y; }
    kernel void own(global int *out) {
        out[0] = work_group_reduce_add(2, get_sub_group_size());
    }""")
    out = np.zeros(1, np.int32)
    program["own"](out, global_size=1)
    assert out[0] == 3


def test_a_mistake_keeps_its_line(device_with_warps):
    with pytest.raises(clnb.BuildError) as caught:
        clnb.build("""kernel void k(global int *out) {
            out[0] = sub_group_reduce_add(1);
            out[1] = sub_group_shuffle(1);
            out[2] = missing;
        }""")
    errors = [found for found in caught.value.diagnostics if found.severity == "error"]
    assert [error.line for error in errors] == [3, 4]
    assert "clnb_" not in str(caught.value)


def test_line_numbers_and_the_launch_of_a_one_dimensional_kernel(device_with_warps):
    program = clnb.build("""kernel void k(global int *out) {
        out[get_global_id(0)] = __LINE__ * get_max_sub_group_size();
    }""")
    out = np.zeros((4, 8), np.int32)
    with pytest.raises(clnb.LaunchError, match="global_size=32"):  # as for any 1-D kernel
        program["k"](out)
    program["k"](out.ravel(), local_size=32)
    assert (out == 64).all()


def test_a_device_without_them_names_one_that_has_them(cpu):
    try:
        clnb.build("kernel void k(global int *out) { out[0] = sub_group_shuffle_xor(1, 1); }")
    except clnb.BuildError as error:
        assert "simulator" in error.diagnostics[0].hint
    else:
        assert "cl_khr_subgroup_shuffle" in cpu.extensions


@pytest.mark.parametrize("device_with_warps", ["simulator"], indirect=True)
def test_nvidias_header_compiles_with_no_gpu(device_with_warps):
    program = clnb.build("""kernel void k(global double *out) {
        out[0] = work_group_scan_exclusive_max(out[1]);
    }""")
    assert "shfl.sync" in str(program["k"].assembly("ptx").lines[2])
    header = (INCLUDE / "nvidia_warps.h").read_text(encoding="utf-8")
    code = run_clang(header, ["-E"]).text
    assert [name for name in WARP_FUNCTIONS if f" __clnb_{name}(" not in code] == []
