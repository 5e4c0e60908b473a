import numpy as np
import pytest
from engines import on_pocl, simulate, watch
from generated_kernels import program

SEEDS = range(6)
SOURCE = program(SEEDS)


@pytest.mark.parametrize("seed", SEEDS)
def test_divergent_control_flow_agrees_with_pocl(seed):
    data = np.random.default_rng(seed).integers(0, 1 << 32, 64, dtype=np.uint32)
    watched, alone, theirs = np.zeros((3, 96), np.uint32)
    launch = {"size": 96, "kernel": f"k{seed}"}
    on_pocl(SOURCE, data, theirs, np.uint32(seed), local=1, options="-cl-opt-disable", **launch)
    seen = watch(SOURCE, data, watched, seed, local=32, **launch)
    assert (seen.result.stopped, seen.faults, seen.unsets) == (None, [], [])
    np.testing.assert_array_equal(watched, theirs)
    # A lone work-item's values are all scalars, which take other paths.
    for item in (5, 70):
        simulate(SOURCE, data, alone, seed, local=1, groups=[item], **launch)
        assert alone[item] == theirs[item]
    # However they split, the lanes have met again by the last line.
    assert seen.accesses[-1].lanes.count == 96
