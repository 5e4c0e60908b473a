"""Run many calls of built-in functions in one kernel, on PoCL and on the simulator."""

import functools
import itertools
import re
from dataclasses import dataclass

import engines
import numpy as np
from builtin_runs import simulate

DTYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}
INTEGERS = [name for name, dtype in DTYPES.items() if dtype[0] != "f"]
LANES = 4096


def split(type):
    """("float", 4) for "float4", and ("float", 1) for "float"."""
    scalar, width = re.fullmatch(r"([a-z]+)(\d*)", type).groups()
    return scalar, int(width or 1)


@dataclass(frozen=True)
class Call:
    """`stores` is the type that a last argument points to, for a function with two results."""

    result: str
    name: str
    takes: tuple
    stores: str | None = None

    def __str__(self):
        return f"{self.name}({', '.join(self.takes)})"

    def arguments(self, values):
        """Component j of a vector is the scalar of the lane j further on."""
        found = []
        for position, (scalar, width) in enumerate(map(split, self.takes)):
            rows = [values(scalar)[position, j : j + LANES] for j in range(width)]
            found.append(np.array(rows) if width > 1 else rows[0])
        return found


def call(result, name, *takes, stores=None):
    return Call(result, name, takes, stores)


@functools.cache
def edge_values(scalar):
    """Three rows of arguments: every pair or triple of edge values, then random ones."""
    dtype, rng, count = np.dtype(DTYPES[scalar]), np.random.default_rng(7), LANES + 16
    values = rng.integers(0, 256, (3, count * dtype.itemsize), np.uint8).view(dtype)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [0, info.smallest_subnormal, info.smallest_normal, info.eps, 0.25, 0.5, 1, 1.5, 2]
        sizes += [0.5 - info.epsneg / 2, 1 - info.epsneg, 2.5, 3, 127.5, 255.5, 1 / info.eps - 0.5]
        sizes += [2 / info.eps, info.max, np.inf]
        sizes += [65519.99, 2.0**31, 2.0**32, 2.0**63, 2.0**64] if dtype.itemsize > 2 else []
        edges = np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)
        values[:, -1200:] = rng.normal(size=(3, 1200)) * 10 ** rng.uniform(-1, 2, (3, 1200))
        values[np.isnan(values)] = np.nan  # signalling NaNs are optional
        pairs = np.array(list(itertools.product(edges, repeat=2)), dtype).T
        values[:, : pairs.shape[1]] = [*pairs, rng.choice(edges, pairs.shape[1])]
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        edges = [0, 1, 2, 3, -1, -2, -3, low, low + 1, high - 1, high, high // 2 + 1]
        triples = list(itertools.product([edge % 2**64 for edge in edges], repeat=3))
        values[:, : len(triples)] = np.array(triples, np.uint64).T.astype(dtype)
        values[:, 2500:] >>= rng.integers(0, 8 * dtype.itemsize, (3, count - 2500)).astype(dtype)
        values[:, -600:] = rng.integers(-40, 40, (3, 600)).astype(dtype)
    return values


def on_pocl(calls, values=edge_values):
    """Each call's results, as a list: what it returns, then what it stores."""
    return _run(calls, values, _launch_on_pocl)


def on_simulator(calls, values=edge_values):
    return _run(calls, values, _launch_on_simulator)


def _launch_on_simulator(source, arguments):
    assert not simulate(source, arguments, LANES, 64).faults


def _launch_on_pocl(source, arguments):
    engines.on_pocl(source, *arguments, size=LANES, local=1)


def _run(calls, values, launch):
    scalars = sorted({split(type)[0] for c in calls for type in c.takes})
    lines, places, size = [], {}, 0
    for c in calls:
        arguments = [_load(type, position) for position, type in enumerate(c.takes)]
        line = f"{c.stores} second; " if c.stores else ""
        line += f"{c.result} first = {c.name}({', '.join(arguments + ['&second'] * bool(line))});"
        for variable, type in ("first", c.result), ("second", c.stores):
            if type:
                places.setdefault(c, []).append((size, type))
                line += _store(type, variable, size)
                size += LANES * split(type)[1] * np.dtype(DTYPES[split(type)[0]]).itemsize
        lines.append(f"{{ {line} }}")
    parameters = "".join(f"global const {scalar} *{scalar}s, " for scalar in scalars)
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" * ("half" in "".join(lines))
    source += f"kernel void k({parameters}global uchar *out) {{\n"
    source += "size_t i = get_global_id(0);\n" + "\n".join(lines) + "\n}"
    out = np.zeros(size, np.uint8)
    launch(source, [*(values(scalar).ravel() for scalar in scalars), out])
    return {c: [_read(out, *place) for place in places[c]] for c in calls}


def _load(type, position):
    scalar, width = split(type)
    pointer = f"{scalar}s + {position * (LANES + 16)} + i"
    return f"vload{width}(0, {pointer})" if width > 1 else f"*({pointer})"


def _store(type, variable, offset):
    scalar, width = split(type)
    pointer = f"(global {scalar} *)(out + {offset})"
    if width > 1:
        return f" vstore{width}({variable}, i, {pointer});"
    return f" ({pointer})[i] = {variable};"


def _read(out, offset, type):
    scalar, width = split(type)
    values = np.frombuffer(out, DTYPES[scalar], LANES * width, offset)
    return values.reshape(LANES, width).T if width > 1 else values


def agree(got, wanted, ulps=0):
    """Where `got` is near enough. NaN goes with NaN, and two zeros must have one sign."""
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if got.dtype.kind != "f":
        return got == wanted
    bits = f"i{got.itemsize}"
    steps = np.abs(np.abs(got).view(bits).astype(np.int64) - np.abs(wanted).view(bits))
    near = (steps <= ulps) & (np.signbit(got) == np.signbit(wanted))
    return np.where(np.isnan(got) | np.isnan(wanted), np.isnan(got) & np.isnan(wanted), near)


def assert_all(right, c, got, wanted, values=edge_values):
    lanes = np.flatnonzero(~np.atleast_2d(right).all(0))
    examples = [
        f"{[a[..., lane].tolist() for a in c.arguments(values)]}: "
        f"{got[..., lane].tolist()}, not {wanted[..., lane].tolist()}"
        for lane in lanes[:: max(1, len(lanes) // 6)]
    ]
    assert not examples, f"{c} is wrong in {len(lanes)} lanes\n" + "\n".join(examples)
