import csv
from pathlib import Path

import pytest

import clnb

SOURCE = """kernel void k(global float *x) {
    local float tile[TILE];
    tile[get_local_id(0)] = x[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[TILE - 1 - get_local_id(0)];
}"""


@pytest.fixture(scope="module")
def kernel():
    return clnb.build(SOURCE, defines={"TILE": 256}, device="cpu")["k"]


@pytest.mark.parametrize(
    ("local_size", "gpu", "registers", "fraction", "limit"),
    [
        (256, "H100", 32, 1, "work-items"),
        ((16, 16), "h100", 64, 0.5, "registers"),
        (32, "H100", 16, 0.5, "work-groups"),
        (768, "H100", 16, 0.75, "work-items"),
        (1024, "H100", 128, 0, "registers"),
        (1024, "rtx 4090", 32, 2 / 3, "work-items"),
    ],
)
def test_the_limit_that_binds(kernel, local_size, gpu, registers, fraction, limit):
    found = kernel.occupancy(local_size, gpu, registers)
    assert (found.fraction, found.limit) == (fraction, limit)


def test_it_agrees_with_what_cuda_answered_on_an_h100(kernel):
    with Path(__file__).with_name("cuda_occupancy.csv").open(encoding="utf-8") as file:
        rows = [{name: int(text) for name, text in row.items()} for row in csv.DictReader(file)]
    ours = [
        kernel.occupancy(r["group_size"], "H100", r["registers"], r["local_bytes"]) for r in rows
    ]
    assert [found.groups for found in ours] == [row["groups"] for row in rows]
    assert len({found.limit for found in ours}) == 4


def test_the_kernels_own_local_memory_counts(kernel):
    found = kernel.define(TILE=8192).occupancy(128, "T4")
    assert (found.local_bytes, found.groups, found.limit) == (32768, 2, "local memory")
    assert "32 is a guess" in repr(found)
    assert found._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")


def test_what_is_refused(kernel):
    with pytest.raises(clnb.DeviceError, match='gpu="H100"'):
        kernel.occupancy(64)
    for arguments, words in [((64, "Z1"), "A100"), ((2048, "T4"), "1024"), ((64, "T4", 0), "255")]:
        with pytest.raises(clnb.ArgumentError, match=words):
            kernel.occupancy(*arguments)


def test_the_table_shows_it_on_a_gpu(hardware):
    table = repr(clnb.build(SOURCE, defines={"TILE": 256})["k"].info())
    assert ("100% in groups of 256" in table) == ("NVIDIA" in hardware.platform)
