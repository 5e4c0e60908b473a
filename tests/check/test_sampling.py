"""A sample's work-items see what they would in the full launch."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import clnb
from clnb._check.sampling import first_groups, spread_groups

FUNCTIONS = ["global_id", "local_id", "group_id", "global_size", "num_groups", "global_offset"]
RECORD = "".join(f"*row++ = get_{name}({d});" for name in FUNCTIONS for d in range(3))
# The prelude leaves `slot` above it, where the simulator's own ids are still in force.
SLOT = """size_t slot(void) {
    return get_global_id(0)
        + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
}\n"""
KERNEL = f"kernel void k(global ulong *out) {{ global ulong *row = out + 18 * slot(); {RECORD} }}"


def grid(global_size, local_size, global_offset=None):
    return SimpleNamespace(
        global_size=global_size, local_size=local_size, global_offset=global_offset
    )


def answers(prelude, global_size, local_size, global_offset=None):
    """What each work-item's functions return, x fastest."""
    kernel = clnb.build(SLOT + prelude + KERNEL, device=clnb.devices(type="simulator")[0])["k"]
    out = np.zeros((np.prod(global_size), len(FUNCTIONS), 3), np.uint64)
    kernel(out, global_size=global_size, local_size=local_size, global_offset=global_offset)
    return out


@pytest.mark.parametrize(
    "full",
    [
        grid((1 << 34,), (4,)),
        grid((40,), (4,), (7,)),
        grid((24, 10), (4, 2), (3, 100)),
        grid((6, 8, 6), (2, 2, 3)),
    ],
)
@pytest.mark.parametrize("choose", [first_groups, spread_groups])
def test_work_item_functions_answer_as_in_the_full_launch(full, choose):
    sample = choose(full, 10)
    seen = answers(sample.prelude, sample.launch_size, sample.local_size)
    simulated = [ids[::-1] for ids in itertools.product(*map(range, sample.launch_size[::-1]))]
    size, local = np.array(full.global_size), np.array(full.local_size)
    offset = np.array(full.global_offset or size * 0)
    for ids, row in zip(simulated, seen, strict=True):
        item = np.array(sample.work_item(ids))
        group, inner = np.divmod(item - offset, local)
        assert row[:, : len(ids)].tolist() == [
            v.tolist() for v in (item, inner, group, size, size // local, offset)
        ]
        assert all(unused == [0, 0, 0, 1, 1, 0] for unused in row[:, len(ids) :].T.tolist())
        assert all(group < size // local)
    assert len({sample.work_item(ids) for ids in simulated}) == sample.work_items == len(seen)


def test_spread_has_every_corner_and_neighbours():
    sample = spread_groups(grid((1024, 1024), (16, 16)), 12)
    groups = {sample.group((n, 0, 0)) for n in range(12)}
    assert groups >= {(0, 0), (1, 0), (0, 1), (63, 0), (0, 63), (63, 63), (0, 32)}


def test_whole_launch_needs_no_prelude():
    sample = spread_groups(grid((64, 4), (8, 2)), 100)
    assert (sample.complete, sample.prelude, sample.launch_size) == (True, "", (64, 4))
