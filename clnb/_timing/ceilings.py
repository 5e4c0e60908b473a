"""The most bytes and the most arithmetic that a device gets through in a second, as measured."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._devices.device import Device, facts_of
from .._launch.kernels import build
from .._launch.listeners import listening, unobserved
from .._memory.device_array import zeros
from .runs import TimedRun

_CHAINS, _ITEMS = 12, 16  # as in ceilings.cl
_LAUNCHES = 10
_MOST_MEASUREMENTS = 3  # a kernel also does better if its flops were overcounted
_MOST_SECONDS = 1.0  # of the wall clock, for each loop below: a driver's own may be wrong
_LONG_ENOUGH = 0.005  # seconds, beside which starting a launch costs nothing


@dataclass(frozen=True)
class Ceilings:
    """Bytes a second, read plus written, and `float` operations a second."""

    bandwidth: float
    flop_rate: float


_measured: dict[Device, list[Ceilings]] = {}


def ceilings_of(device: Device, flop_rate: float = 0.0) -> Ceilings:
    """If a kernel has done better, the device was busy when it was measured: measure it again."""
    known = _measured.setdefault(device, [])
    if not known or (flop_rate > highest(known).flop_rate and len(known) < _MOST_MEASUREMENTS):
        known.append(_measure(device))
    return highest(known)


def highest(ceilings: Sequence[Ceilings]) -> Ceilings:
    return Ceilings(max(c.bandwidth for c in ceilings), max(c.flop_rate for c in ceilings))


def _measure(device: Device) -> Ceilings:
    source = Path(__file__).with_suffix(".cl").read_text(encoding="utf-8")
    on_cpu = device.type == "cpu"
    with unobserved():
        program = build(source, defines={"ON_CPU": int(on_cpu)}, options="-w", device=device)
        return Ceilings(_bandwidth(program, device), _flop_rate(program, device))


def _bandwidth(program: Any, device: Device) -> float:
    facts, on_cpu = facts_of(device), device.type == "cpu"
    room = min(facts.max_mem_alloc_size, facts.global_mem_size // 8)
    nbytes = min((128 if on_cpu else 256) << 20, room >> 20 << 20)
    vectors, group = nbytes // (64 if on_cpu else 16), _group_size(device)
    x, y = zeros(nbytes // 4, np.float32), zeros(nbytes // 4, np.float32)
    # In this order, because reading pages that were never written does not touch memory.
    return max(
        2 * nbytes / _least_time(program["update"], x, global_size=vectors, local_size=group),
        2 * nbytes / _least_time(program["copy"], x, y, global_size=vectors, local_size=group),
        nbytes / _least_time(program["sum"], x, y, global_size=vectors // _ITEMS, local_size=group),
    )


def _flop_rate(program: Any, device: Device) -> float:
    on_cpu = device.type == "cpu"
    group = 1 if on_cpu else _group_size(device)
    count = facts_of(device).max_compute_units * group * 32
    out, sizes = zeros(count, np.float32), {"global_size": count, "local_size": group}
    rates = []
    for width in (8, 16) if on_cpu else (1,):  # whichever fills the CPU's registers
        kernel, turns, seconds = program[f"multiply_add{width}"], 1024, 0.0
        # A short launch is likelier to have the device to itself, and a long one to wake all of it.
        started = time.perf_counter()
        while seconds < _LONG_ENOUGH and (not seconds or _in_time(started)):
            seconds = _least_time(kernel, out, 0.5, turns, **sizes)
            rates.append(2 * _CHAINS * width * turns * count / seconds)
            turns *= 3
    return float(max(rates))


def _in_time(started: float) -> bool:
    return time.perf_counter() - started < _MOST_SECONDS


def _group_size(device: Device) -> int:
    return 1 << (min(256, facts_of(device).max_work_group_size).bit_length() - 1)


def _least_time(kernel: Any, *arguments: Any, **sizes: int) -> float:
    run, started = TimedRun(), time.perf_counter()
    with listening(run):
        for number in range(_LAUNCHES):
            if number < 2 or _in_time(started):  # the first one compiles
                kernel(*arguments, **sizes)
    return max(min(launch.duration for launch in run.launches), 1e-9)
