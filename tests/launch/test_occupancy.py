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


# What CUDA 13's cuda_occupancy.h gives for these sizes of group, registers and local bytes.
LAUNCHES = [(32, 16, 0), (256, 16, 0), (96, 72, 0), (32, 16, 6300), (256, 16, 49152)]
GROUPS = {
    "GTX 1080": [32, 8, 9, 15, 2],
    "V100": [32, 8, 9, 15, 2],
    "T4": [16, 4, 9, 10, 1],
    "A100": [32, 8, 9, 22, 3],
    "RTX 3090": [16, 6, 9, 13, 2],
    "RTX 4090": [24, 6, 9, 13, 2],
    "B200": [32, 8, 9, 31, 4],
    "RTX 5090": [24, 6, 9, 13, 2],
}


@pytest.mark.parametrize("gpu", GROUPS)
def test_it_agrees_with_cudas_calculator_on_other_gpus(kernel, gpu):
    assert [kernel.occupancy(size, gpu, *rest).groups for size, *rest in LAUNCHES] == GROUPS[gpu]


@pytest.mark.parametrize(("gpu", "local_bytes"), [("T4", 60_000), ("H100", 49_153)])
def test_a_group_with_too_much_local_memory_cannot_run(kernel, gpu, local_bytes):
    found = kernel.occupancy(256, gpu, local_bytes=local_bytes)
    assert (found.groups, found.limit) == (0, "local memory")
    assert "It cannot run: a group may have 48 KiB" in repr(found)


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
