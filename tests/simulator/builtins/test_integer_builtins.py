"""The integer functions, select and shuffle, beside PoCL's."""

import functools

import numpy as np
import pytest
from builtin_calls import (
    INTEGERS,
    agree,
    assert_all,
    call,
    edge_values,
    on_pocl,
    on_simulator,
    split,
)

from clnb._simulator.builtins.integers import INTEGERS as FUNCTIONS
from clnb._simulator.builtins.pure import PURE, UNSET

WIDER = {"char": "short", "short": "int", "int": "long"}
OF_TWO = ["add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate", "min", "max"]


def calls_of(scalar, width):
    t, signed = f"{scalar}{width}", scalar.removeprefix("u")
    u = f"u{signed}{width}"
    found = [call(u, "abs", t), call(u, "abs_diff", t, t)]
    found += [call(t, name, t) for name in ("clz", "ctz", "popcount")]
    found += [call(t, name, t, t) for name in OF_TWO]
    found += [call(t, name, t, t, t) for name in ("clamp", "mad_hi", "mad_sat", "bitselect")]
    found += [call("int", name, t) for name in ("any", "all") if scalar == signed]
    found += [call(t, "select", t, t, choice) for choice in (u, u[1:])]
    if signed in WIDER:
        found.append(call(t.replace(signed, WIDER[signed]), "upsample", t, u))
    if signed == "int":
        found += [call(t, "mul24", t, t), call(t, "mad24", t, t, t)]
    if width:
        found += [call(t, "max", t, scalar), call(t, "clamp", t, scalar, scalar)]
    return found


CALLS = [c for scalar in INTEGERS for c in calls_of(scalar, "")]
CALLS += calls_of("char", 8) + calls_of("uint", 3) + calls_of("long", 2)
CALLS += [
    c
    for t, u in (("float", "uint"), ("double", "ulong"))
    for c in (
        call(t, "select", t, t, u),
        call(f"{t}4", "select", f"{t}4", f"{t}4", f"{u}4"),
        call(f"{t}2", "bitselect", f"{t}2", f"{t}2", f"{t}2"),
    )
]
CALLS += [
    call(f"{t}{out}", name, *[f"{t}{width}"] * count, f"{u}{out}")
    for t, u, width, out in (
        ("char", "uchar", 16, 4),
        ("ushort", "ushort", 2, 16),
        ("float", "uint", 4, 4),
        ("double", "ulong", 8, 2),
    )
    for name, count in (("shuffle", 1), ("shuffle2", 2))
]


@functools.cache
def results():
    return on_simulator(CALLS), on_pocl([c for c in CALLS if c.name != "ctz"])


def test_every_integer_function_is_tried():
    assert FUNCTIONS.keys() <= {c.name for c in CALLS}


@pytest.mark.parametrize("c", CALLS, ids=str)
def test_agrees_with_pocl(c):
    ours, pocls = results()
    (got,), arguments = ours[c], c.arguments(edge_values)
    if c.name == "ctz":  # PoCL's OpenCL C 1.2 lacks it

        def trailing_zeros(n):
            return (n & -n).bit_length() - 1 if n else 8 * got.itemsize

        wanted = np.frompyfunc(trailing_zeros, 1, 1)(arguments[0]).astype(got.dtype)
    else:
        (wanted,) = pocls[c]
    right = agree(got, wanted)
    if c.name.endswith("24"):  # larger factors are left to the device
        right |= np.any([a << 8 >> 8 != a for a in arguments[:2]], 0)
    if c.name == "clamp":  # and so are limits in the wrong order
        right |= arguments[1] > arguments[2]
    assert_all(right, c, got, wanted)


def test_mul24_drops_high_bits_as_a_gpu_does():
    x = np.array([2**24 + 3, 2**23], np.int32)
    assert list(PURE["mul24"](x, np.array([2], np.int32))) == [6, -(2**24)]


@pytest.mark.parametrize("c", [c for c in CALLS if c.name in UNSET], ids=str)
def test_unset_components_go_where_their_values_go(c):
    """A component of the result is unset if changing the unset components can change it."""
    *sources, choice = c.arguments(edge_values)
    rng = np.random.default_rng(0)
    unsets = [rng.random(source.shape) < 0.3 for source in sources]
    bits = [source.view(f"u{source.itemsize}") for source in sources]
    flipped = [np.where(unset, ~b, b) for b, unset in zip(bits, unsets, strict=True)]
    changed = PURE[c.name](*bits, choice) != PURE[c.name](*flipped, choice)
    got = UNSET[c.name]([*sources, choice], [*unsets, np.zeros(1, bool)])
    assert got.shape == changed.shape == (split(c.result)[1], 4096)[-got.ndim :]
    assert (got == changed).all()
    assert UNSET[c.name]([*sources, choice], [*unsets, np.ones(1, bool)]).all()
