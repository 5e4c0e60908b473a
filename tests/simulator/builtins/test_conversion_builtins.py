"""Every convert_ function, beside exact arithmetic and beside PoCL."""

import functools
import math

import numpy as np
import pytest
from builtin_calls import DTYPES, agree, assert_all, call, edge_values, on_pocl, on_simulator

from clnb._simulator.builtins.pure import PURE

ROUNDINGS = {"": None, "_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}


def calls_between(source, target, width=""):
    return [
        call(f"{target}{width}", f"convert_{target}{width}{sat}{rounding}", f"{source}{width}")
        for sat in (("",) if DTYPES[target][0] == "f" else ("", "_sat"))
        for rounding in ROUNDINGS
    ]


def exact_integer(x, dtype, name):
    limits = np.iinfo(dtype)
    if isinstance(x, int) and "_sat" not in name:
        return (x - limits.min) % 2**limits.bits + limits.min
    if math.isnan(x):
        return 0
    if math.isfinite(x):
        x = (ROUNDINGS.get(name[-4:]) or math.trunc)(x)
    return min(max(x, limits.min), limits.max)


def exact_float(x, dtype, name):
    if x == 0 or not math.isfinite(x):
        return x
    info, rounding = np.finfo(dtype), name[-4:]
    top, bottom = x.as_integer_ratio()
    last_bit = max(abs(top).bit_length() - bottom.bit_length(), info.minexp) - info.nmant
    top, bottom = top << max(-last_bit, 0), bottom << max(last_bit, 0)
    steps, rest = divmod(abs(top), bottom)
    towards_zero = rounding in ("_rtz", "_rtp" if x < 0 else "_rtn")
    if rounding in ("_rtp", "_rtn", "_rtz"):
        steps += bool(rest) and not towards_zero
    else:
        steps += 2 * rest > bottom or (2 * rest == bottom and steps % 2)
    size = float(np.ldexp(float(steps), last_bit))
    if size > float(info.max):
        size = float(info.max) if towards_zero else math.inf
    return math.copysign(size, x)


@pytest.mark.parametrize("source", DTYPES)
@np.errstate(all="ignore")
def test_agrees_with_exact_arithmetic(source):
    values = edge_values(source)
    x = np.concatenate([values[1, :160], values[0, 2400::30]])
    x = np.concatenate([np.unique(x), -x[:1]])
    for target, dtype in DTYPES.items():
        exact = exact_float if dtype[0] == "f" else exact_integer
        for c in calls_between(source, target):
            wanted = np.array([exact(value, dtype, c.name) for value in x.tolist()], dtype)
            right = agree(PURE[c.name](x), wanted)
            assert right.all(), f"{c} of {x[~right]}"


NOT_HALF = [name for name in DTYPES if name != "half"]
# Between integers the rounding mode means nothing.
CALLS = [
    c
    for source in NOT_HALF
    for target in NOT_HALF
    for c in calls_between(source, target)
    if "f" in DTYPES[source] + DTYPES[target] or "_rt" not in c.name
]
CALLS += calls_between("float", "uchar", 4) + calls_between("int", "float", 3)


@functools.cache
def results():
    return on_simulator(CALLS), on_pocl(CALLS)


@pytest.mark.parametrize("target", NOT_HALF)
@np.errstate(all="ignore")
def test_agrees_with_pocl(target):
    for c in (c for c in CALLS if c.result.rstrip("34") == target):
        (got,), (wanted,) = (found[c] for found in results())
        (x,), right = c.arguments(edge_values), agree(got, wanted)
        if x.dtype.kind == "f" != got.dtype.kind and "_sat" not in c.name:
            limits = np.iinfo(got.dtype)  # beyond which the result is left to the device
            right |= ~((x >= float(limits.min)) & (x < float(limits.max)))
        if got.dtype.kind != "f" and got.itemsize >= 4:
            right |= np.isnan(x) & (got == 0)  # PoCL is wrong: NaN must saturate to 0
        assert_all(right, c, got, wanted)
