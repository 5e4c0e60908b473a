"""Drivers that do what the specification allows, or what it does not."""

import json

import pytest
from systems import driver_fault, run_python

import clnb

START = """
import json, time, clnb, numpy as np
clnb.use("cpu")
k = clnb.build('''
kernel void add(global const float *a, global float *b) { b[get_global_id(0)] += a[1]; }
kernel void spin(volatile global float *x) { for (int t = 0; t < 9000000; t++) x[0] += 1; }
''').kernels
"""


def with_fault(fault, code):
    return json.loads(run_python("-c", START + code, **driver_fault(fault)).stdout)


def test_a_driver_that_copies_host_memory_gives_right_results():
    code = """
a, b, d = np.arange(4.0), np.ones(4), clnb.array(np.float32([1, 2, 3, 4]))
for _ in range(2):
    a[1] += 1
    k["add"](a, b), k["add"](a, d)
print(json.dumps([b.tolist(), d.get().tolist()]))"""
    assert with_fault("copies", code) == [[6] * 4, [6, 7, 8, 9]]


@pytest.mark.parametrize("fault", ["ticks", "no clock"])
def test_a_wrong_event_clock_is_corrected(fault):
    code = """
x, shares = clnb.zeros(1), []
for _ in range(6):
    start = time.perf_counter()
    with clnb.profile() as p:
        k["spin"](x)
    shares.append(p.events[0].duration / (time.perf_counter() - start))
print(max(shares))"""
    assert 0.2 < with_fault(fault, code) <= 1.01  # uncorrected, it is below 0.025


def test_two_platforms_with_one_name_are_two():
    code = """
cpus = clnb.devices("cpu")
last = cpus[-1].to_pyopencl().name.strip() == clnb.use(cpus[-1]).name
print(json.dumps([len(set(cpus)), last]))"""
    assert with_fault("twins", code) == [2 * len(clnb.devices("cpu")), True]
