"""Replaying a recording ends with the memory that the simulator left, in kernels of many styles."""

import numpy as np
import pytest
from check.correct_kernels import CORRECT

import clnb
from clnb._base import render
from clnb._debug.stores import ReplayedMemory


@pytest.mark.parametrize("name", list(CORRECT)[::4])
def test_the_last_step_has_the_final_arrays(name):
    source, launch = CORRECT[name]
    with clnb.debug() as recorded:
        launch(clnb.build(source, device="simulator", options="-w")["k"])
    result = recorded.launches[0]
    recording = result._recording
    memory = ReplayedMemory(recording.chosen)
    for step in recording.steps:
        memory.apply(step.touches)
    assert recording.arrays and result.complete
    for store in recording.arrays:
        final = recording.written.arrays[store.name.split()[0]].data
        np.testing.assert_array_equal(memory.of(store)[0], final)
    assert render.png(result).startswith(b"\x89PNG") and render.widget(result).recording
