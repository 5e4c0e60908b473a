import numpy as np
import pytest
from kernels import add, kernel
from systems import run_python

import clnb
from clnb._worker.messages import KernelLaunch
from clnb._worker.opencl.pocl_sizes import CompiledSizes

REPORT = (
    "for (int d = 0; d < 3; d++) { out[d] = get_global_size(d); out[3 + d] = get_local_size(d); }"
)


def sizes(attribute="", **options):
    """The global and the local size that a kernel saw."""
    k = clnb.build(f"{attribute} kernel void k(global int *out) {{ {REPORT} }}")["k"]
    k(out := np.zeros(6, np.int32), **options)
    return tuple(out[:3]), tuple(out[3:])


def test_the_default_local_size_is_the_same_on_every_device(device):
    assert sizes(global_size=1000) == ((1000, 1, 1), (250, 1, 1))
    assert sizes(global_size=(64, 48)) == ((64, 48, 1), (32, 8, 1))
    assert sizes(global_size=(512, 1, 1))[1] == (256, 1, 1)


def test_whole_floats_and_numpy_numbers_are_sizes():
    assert sizes(global_size=np.int64(8), local_size=4 / 2) == ((8, 1, 1), (2, 1, 1))
    assert sizes(global_size=np.array([4, 2]), local_size=[2, 1]) == ((4, 2, 1), (2, 1, 1))


def test_an_offset(device):
    out = np.zeros(4, np.int32)
    kernel("global int *out", "out[i] = i;")(out, global_size=2, global_offset=2)
    assert out.tolist() == [0, 0, 2, 3]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            {"global_size": 1000, "local_size": 64},
            "64.*1000 in dimension 0. Use 50, or launch 1024",
        ),
        ({"global_size": (16, 30), "local_size": (8, 8)}, r"dimension 1. Use \(8, 6\).*\(16, 32\)"),
        ({"global_size": 8, "local_size": 2.5}, "local_size is 2.5"),
        ({"global_size": 8, "local_size": 0}, "local_size is 0"),
        ({"global_size": -8}, "global_size is -8"),
        ({"global_size": "8"}, "global_size is '8'"),
        ({"global_size": 10**30}, "whole numbers"),
        ({"global_size": (1, 1, 1, 1)}, "4 dimensions"),
        ({"global_size": (8, 8), "local_size": 4}, "1 dimension.*has 2"),
        ({"global_size": 1 << 20, "local_size": 1 << 20}, r"1048576 work-items.*at most \d+"),
        ({"global_offset": 1}, "also pass global_size"),
        ({"global_size": 1, "timeout": -1}, "timeout is -1"),
    ],
)
def test_sizes_that_cannot_work(options, words):
    with pytest.raises(clnb.LaunchError, match=words):
        sizes(**options)


def test_the_required_size(device):
    required = "__attribute__((reqd_work_group_size(4, 2, 1)))"
    assert sizes(required, global_size=(8, 8))[1] == (4, 2, 1)
    for options in {"global_size": (8, 8), "local_size": (2, 2)}, {"global_size": 8}:
        with pytest.raises(clnb.LaunchError, match=r"reqd_work_group_size\(4, 2, 1\)"):
            sizes(required, **options)


def test_local_memory_needs_a_local_size_and_must_fit(device):
    body = "t[i] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[i] = t[1 - i];"
    x = np.zeros(2, np.float32)
    with pytest.raises(clnb.LaunchError, match="Pass the local_size"):
        kernel("global float *x", f"local float t[2]; {body}")(x)
    with pytest.raises(clnb.LaunchError, match=r"1073741824 bytes.*has.*\d+ bytes"):
        kernel("global float *x, local float *t", body)(x, clnb.local(1 << 28), local_size=2)
    if "PoCL 5" not in device._address.version:  # which does not say how much a kernel declares
        with pytest.raises((clnb.BuildError, clnb.LaunchError), match="local"):
            kernel("global float *x", f"local float t[1 << 24]; {body}")(x, local_size=2)


def test_constant_memory_must_fit(device):
    table = np.broadcast_to(np.float32(0), 1 << 24)
    with pytest.raises(clnb.LaunchError, match="constant memory"):
        kernel("constant float *table", "")(table, global_size=1)


def test_nothing_to_do(device):
    empty, x = np.zeros(0, np.float32), np.zeros(2, np.float32)
    add()(empty, empty, empty)
    add()(x + 1, x + 1, x, global_size=0, local_size=64)
    assert not x.any()


def test_the_size_is_never_guessed():
    flat, grid = np.zeros(6, np.float32), np.zeros((2, 3), np.float32)
    with pytest.raises(
        clnb.LaunchError, match=r"(?s)global_size=3 .* out\n.*global_size=6 .* a and b"
    ):
        add()(flat, flat, flat[:3].copy())
    with pytest.raises(clnb.LaunchError, match="global_size=6 "):
        add()(grid, grid, grid)
    two_dimensional = kernel("global float *x", "x[get_global_id(1)] = 1;")
    with pytest.raises(clnb.LaunchError, match=r"global_size=\(3, 2\)"):
        two_dimensional(grid)
    with pytest.raises(clnb.LaunchError, match="more than dimension 0"):
        two_dimensional(flat)
    kernel("global float *x", "x[i] = 1; /* get_global_id(1) */")(flat)
    assert flat.all()


def test_changing_sizes_share_what_pocl_has_compiled():
    sizes = CompiledSizes()

    def chosen(n, timed=False):
        return sizes.choose(KernelLaunch(0, "k", [], (n,), (min(n, 256),), (0,), True), timed)[0]

    assert [chosen(n) for n in (64, 7, 30, 128, 64)] == [64, 1, 1, 64, 64]
    assert chosen(1 << 24) == 256  # large enough to pay for compiling
    assert [chosen(9, timed=True) for _ in range(2)] == [1, 9]
    assert [chosen(11) for _ in range(2000)][-1] == 11


@pytest.mark.parametrize("value", ["get_global_size(0)", "get_local_size(0)"])
def test_changing_sizes_give_the_same_results(device, value):
    k, x = kernel("global int *x", f"x[i] += {value};"), clnb.zeros(4, np.int32)
    for n in 4, 3, 2:
        k(x, global_size=n)
    assert x.get().tolist() == [9, 9, 7, 4]


def test_pocl_compiles_twice_for_thirty_sizes(cpu, tmp_path):
    script = """
import clnb, numpy as np
clnb.use("cpu")
k = clnb.build("kernel void grow(global int *x) { x[get_global_id(0)] += 1; }")["grow"]
x = np.zeros(30, np.int32)
for n in range(30, 0, -1):
    k(x, global_size=n)
print(x.sum())
"""
    assert run_python("-c", script, POCL_CACHE_DIR=str(tmp_path)).stdout == "465\n"
    assert len(list(tmp_path.rglob("grow.so"))) == (2 if "Portable" in cpu.platform else 0)
