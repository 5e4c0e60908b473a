"""The sanitize file hides device names, times and device limits, and nothing else."""

import re
from dataclasses import replace

import pytest
from nbval.plugin import get_sanitize_patterns
from saved_outputs import LESSONS

import clnb

PATTERNS = get_sanitize_patterns((LESSONS / "sanitize.cfg").read_text(encoding="utf-8"))


def sanitized(text):
    for pattern, replacement in PATTERNS:
        text = re.sub(pattern, replacement, text)
    return text


@pytest.mark.parametrize(
    "name",
    [
        "pthread-Intel(R) Xeon(R) Platinum 8375C CPU @ 2.90GHz",
        "pthread-Intel(R) Xeon(R) CPU E5-2673 v4 @ 2.30GHz",
        "pthread-11th Gen Intel(R) Core(TM) i7-1165G7 @ 2.80GHz",
        "pthread-AMD EPYC 7763 64-Core Processor",
        "cpu-haswell-AMD Ryzen 7 PRO 4750U with Radeon Graphics",
    ],
)
def test_another_processor_reads_the_same(name):
    here = clnb.devices(type="cpu")[0]
    limits = {"max_compute_units": 96, "local_mem_size": 1 << 15, "global_mem_size": 10**12}
    there = replace(here, name=name, _facts=here._facts._replace(**limits))
    for kind, shown in here._repr_mimebundle_().items():
        assert sanitized(shown) == sanitized(there._repr_mimebundle_()[kind])
    assert sanitized(f"It ran on {name}. Use 50.") == "It ran on DEVICE. Use 50."


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("kernel     1.50 ms ± 515 µs", "kernel   12.1 s ± 3 ns"),
        ("median of 24 runs", "median of 200 runs"),
        ("9.10 GB/s (41% of the ceiling, 22.0 GB/s)", "102 GB/s (4.1% of the ceiling, 2,480 GB/s)"),
        ("tiled  2.00 ms  1.00×", "tiled  950 µs  112×"),
        ("Preferred multiple  8", "Preferred multiple  32"),
        ("256 bytes of 1 MiB", "256 bytes of 32 KiB (0.8%)"),
    ],
)
def test_times_and_limits_are_hidden(one, other):
    assert sanitized(one) == sanitized(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("array([1.5, 2.5])", "array([1.5, -2.5])"),
        ("fetches 8× the bytes", "fetches 2.5× the bytes"),
        ("bytes used 100%", "bytes used 12%"),
        ("Image 64×48", "Image 48×64"),
        ("3 steps", "4 steps"),
        ("256 bytes of 1 MiB", "512 bytes of 1 MiB"),
        ("     |     ^", "     |       ^"),
    ],
)
def test_results_are_not(one, other):
    assert sanitized(one) != sanitized(other)
