"""The maths, common, geometric and relational functions, beside PoCL's."""

import functools
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from builtin_calls import (
    DTYPES,
    agree,
    assert_all,
    call,
    edge_values,
    on_pocl,
    on_simulator,
    split,
)

from clnb._simulator.builtins.common import COMMON
from clnb._simulator.builtins.geometric import GEOMETRIC
from clnb._simulator.builtins.maths import MATHS, TWO_RESULTS
from clnb._simulator.builtins.pure import PURE
from clnb._simulator.builtins.relational import RELATIONAL

INF, NAN = math.inf, math.nan
# The error that the specification allows. The rest must be exact.
ULPS = {
    name: ulps
    for ulps, names in {
        2: "cbrt log1p rsqrt degrees radians",
        3: "exp exp2 exp10 expm1 log log2 log10",
        4: "acos asin acosh asinh cos cosh cospi hypot sin sincos sinh sinpi",
        5: "acospi asinpi atan atanpi atanh tan tanh",
        6: "atan2 atan2pi tanpi",
        7: "length distance normalize",
        16: "erf erfc pow pown powr rootn tgamma",
    }.items()
    for name in names.split()
}
# For these it allows an absolute error, or sets no limit.
ROUGH = {"mad", "mix", "smoothstep", "dot", "cross", "lgamma", "lgamma_r"}
OF_TWO = "atan2 atan2pi copysign divide fdim fmax fmin fmod hypot max maxmag min minmag nextafter"
OF_TWO += " pow powr remainder step"
OF_THREE = "clamp fma mad mix smoothstep"
TESTS_OF_ONE = "isfinite isinf isnan isnormal signbit"


def plain(name):
    return name.removeprefix("half_").removeprefix("native_").removeprefix("fast_")


def calls_of(scalar, width=""):
    t, ints, bits = f"{scalar}{width}", f"int{width}", DTYPES[scalar][1]
    same_size = {"2": "short", "4": "int", "8": "long"}[bits] + str(width)
    special = {
        "ilogb": call(ints, "ilogb", t),
        "nan": call(t, "nan", f"u{same_size}"),
        "remquo": call(t, "remquo", t, t, stores=ints),
        **{name: call(t, name, t, ints) for name in ("ldexp", "pown", "rootn")},
        **{name: call(t, name, t, stores=t) for name in ("fract", "modf", "sincos")},
        **{name: call(t, name, t, stores=ints) for name in ("frexp", "lgamma_r")},
    }
    found = []
    for name in [*MATHS, *TWO_RESULTS, *COMMON]:
        count = 3 if name in OF_THREE.split() else 2 if plain(name) in OF_TWO.split() else 1
        if scalar == "float" or name == plain(name):
            found.append(special.get(name) or call(t, name, *[t] * count))
    for name in sorted(RELATIONAL.keys() - {"any", "all"}):
        count = 1 if name in TESTS_OF_ONE.split() else 2
        found.append(call(same_size if width else "int", name, *[t] * count))
    return found


def vector_calls_of(scalar):
    """What a vector does that its components alone do not."""
    found = [c for c in calls_of(scalar, 4) if c.name in RELATIONAL or c.stores == "int4"]
    t = f"{scalar}3"
    found += [call(t, name, t, scalar) for name in ("fmax", "fmin", "max", "min")]
    found += [call(t, "ldexp", t, "int"), call(t, "step", scalar, t), call(t, "mix", t, t, scalar)]
    found += [call(t, "clamp", t, scalar, scalar), call(t, "smoothstep", scalar, scalar, t)]
    for t in (scalar, f"{scalar}2", f"{scalar}3", f"{scalar}4"):
        for name in (n for n in GEOMETRIC if scalar == "float" or n == plain(n)):
            result = t if plain(name) in ("cross", "normalize") else scalar
            count = 1 if plain(name) in ("length", "normalize") else 2
            if name != "cross" or t[-1] in "34":
                found.append(call(result, name, *[t] * count))
    return found


def all_calls(scalar):
    return calls_of(scalar) + vector_calls_of(scalar)


@functools.cache
def results(scalar):
    """The simulator's and PoCL's. PoCL has no halves, so it takes the same numbers as floats."""
    calls = all_calls(scalar)
    if scalar != "half":
        return on_simulator(calls), on_pocl(calls)

    def values(name):
        return edge_values("half").astype("f4") if name == "float" else edge_values(name)

    def widened(c):
        def wide(type):
            return type and type.replace("half", "float").replace("short", "int")

        takes = tuple(map(wide, c.takes))
        return replace(c, result=wide(c.result), takes=takes, stores=wide(c.stores))

    got, floats = on_simulator(calls), on_pocl(all_calls("float"), values)
    with np.errstate(over="ignore"):
        return got, {
            c: [wide.astype(g.dtype) for g, wide in zip(got[c], floats[widened(c)], strict=True)]
            for c in calls
        }


def left_open(c, arguments, got, wanted):
    """The lanes where the specification gives no one answer, or where PoCL does not give it."""
    name, x = plain(c.name), arguments[0]
    columns = np.concatenate([np.atleast_2d(a).astype("f8") for a in arguments])
    zeros = (got == 0) & (wanted == 0)
    if c.name.startswith(("half_", "native_", "fast_")):  # these have a narrower range
        return ~((abs(columns) > 1e-4) & (abs(columns) < 100)).all(0)
    if name in ("fmax", "fmin", "maxmag", "minmag"):  # either zero is right
        return zeros
    if name in ("max", "min", "clamp"):
        return zeros | np.isnan(columns).any(0)
    if name in ROUGH - {"lgamma", "lgamma_r"}:  # a step on the way may overflow
        return ~(abs(columns) < math.sqrt(np.finfo(x.dtype).max) / 4).all(0)
    if name == "ilogb":  # FP_ILOGBNAN is the device's choice
        return np.isnan(x)
    # From here on PoCL is wrong, and test_special_values has the specification's answers.
    if name in ("sinpi", "cospi", "tanpi", "atanpi", "fract"):  # the sign of a zero
        return zeros
    if name in ("log1p", "tgamma"):  # it loses the smallest number, and its sign
        return (abs(got) <= np.finfo(x.dtype).smallest_subnormal) & (wanted == 0) & (x != 0)
    if name == "normalize" and x.ndim == 1:  # it gives 0
        return np.isnan(x)
    if name == "lgamma_r" and got.dtype.kind == "i":  # it gives a sign at the poles
        return (x <= 0) & (x == np.floor(x))
    return False


# A float cannot stand in for a half in these, which turn on the type's own last bit.
NOT_BY_FLOATS = ("nextafter", "isnormal", "fract", "fma")


@pytest.mark.parametrize(
    "c",
    [
        c
        for scalar in ("half", "float", "double")
        for c in all_calls(scalar)
        if scalar != "half" or c.name not in NOT_BY_FLOATS
    ],
    ids=str,
)
@np.errstate(all="ignore")
def test_agrees_with_pocl(c):
    scalar = split(c.result if c.name == "nan" else c.takes[0])[0]
    arguments, name = c.arguments(edge_values), plain(c.name)
    ulps = 8192 if name != c.name else ULPS.get(name, 0)
    ulps = min(ulps, 1) if scalar == "half" else ulps
    for got, wanted in zip(*(found[c] for found in results(scalar)), strict=True):
        right = agree(got, wanted, ulps)
        if name in ROUGH and got.dtype.kind == "f":
            largest = np.vstack([abs(a) for a in arguments]).max(0).astype("f8")
            scale = 1 + abs(wanted) if name.startswith(("lgamma", "smooth")) else 1 + largest**2
            right |= abs(got - wanted) <= 8 * np.finfo(got.dtype).eps * scale
        excused = np.broadcast_to(left_open(c, arguments, got, wanted), right.shape)
        assert excused.mean() < 0.85
        assert_all(right | excused, c, got, wanted)


SPECIAL = [
    ("sinpi", [1], 0.0),
    ("sinpi", [-3], -0.0),
    ("sinpi", [-0.0], -0.0),
    ("cospi", [0.5], 0.0),
    ("cospi", [-1.5], 0.0),
    ("tanpi", [2], 0.0),
    ("tanpi", [-2], -0.0),
    ("tanpi", [1], -0.0),
    ("tanpi", [-1], 0.0),
    ("tanpi", [2.5], INF),
    ("tanpi", [-0.5], -INF),
    ("atanpi", [-0.0], -0.0),
    ("tgamma", [-200.5], -0.0),
    ("tgamma", [-201.5], 0.0),
    ("fract", [-0.0], (-0.0, -0.0)),
    ("fract", [-INF], (-0.0, -INF)),
    ("fract", [-1.25], (0.75, -2)),
    ("fract", [NAN], (NAN, NAN)),
    ("lgamma_r", [0], (INF, 0)),
    ("lgamma_r", [-3], (INF, 0)),
    ("pow", [-0.0, 0.5], 0.0),
    ("pow", [-INF, 0.5], INF),
    ("nextafter", [0.0, -0.0], -0.0),
    ("normalize", [NAN], NAN),
    ("max", [1, NAN], 1),
    ("ilogb", [NAN], 2**31 - 1),
]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(("name", "arguments", "wanted"), SPECIAL, ids=str)
@np.errstate(all="ignore")
def test_special_values(name, arguments, wanted, dtype):
    got = (PURE | TWO_RESULTS)[name](*(np.array([a], dtype) for a in arguments))
    for part, value in zip(np.atleast_2d(got), np.atleast_1d(wanted), strict=True):
        assert agree(part, np.array([value], part.dtype)).all()


@np.errstate(all="ignore")
def test_the_last_bit_of_a_half():
    sizes = np.arange(0x7C01, dtype=np.uint16).view("f2")  # every one from 0 to infinity
    assert (PURE["nextafter"](sizes[:-1], sizes[-1:]) == sizes[1:]).all()
    assert (PURE["nextafter"](sizes[1:], sizes[:1]) == sizes[:-1]).all()
    assert list(np.flatnonzero(PURE["isnormal"](sizes))) == list(range(0x400, 0x7C00))
    assert TWO_RESULTS["fract"](-sizes[1:2])[0] == 1 - 2**-11
    assert PURE["log1p"](-sizes[1:2]) == -sizes[1]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@np.errstate(all="ignore")
def test_fma_rounds_once(dtype):
    """The products lie on or near halfway points, where the tiny addend decides."""
    rng, info = np.random.default_rng(1), np.finfo(dtype)
    half_the_bits = info.nmant // 2 + 1
    a, b = (rng.integers(2**half_the_bits, 2 ** (half_the_bits + 1), (2, 2000)) | 1).astype(dtype)
    a = np.ldexp(a, rng.integers(info.minexp - info.nmant, -half_the_bits, 2000))
    c = rng.choice([-1, 1], 2000) * np.ldexp(a.astype("f8"), rng.integers(-90, 0, 2000))
    c = np.where(rng.random(2000) < 0.2, -a * b, c).astype(dtype)
    got = PURE["fma"](a, b, c)
    assert (got != a * b + c).mean() > 0.05
    neighbours = [np.nextafter(got, np.array(side, dtype)) for side in (-INF, INF)]
    for numbers in np.array([a, b, c, got, *neighbours]).T.tolist():
        x, y, z, *answers = map(Fraction, numbers)
        error, *other_errors = (abs(x * y + z - answer) for answer in answers)
        assert error <= min(other_errors)
        assert error < min(other_errors) or np.array(numbers[3], dtype).tobytes()[0] % 2 == 0


@pytest.mark.parametrize("scalar", ["half", "float", "double"])
@np.errstate(all="ignore")
def test_vectors_and_shared_values_give_what_scalars_give(scalar):
    for c in calls_of(scalar):
        if c.name in RELATIONAL:
            continue
        function = (PURE | TWO_RESULTS)[c.name]
        arguments = [a[::16] for a in c.arguments(edge_values)]
        for shared in range(len(arguments)):
            vectors = [a.reshape(4, -1) for a in arguments]
            vectors[shared] = vectors[shared][:, 5:6]
            spread = [np.broadcast_to(v, (4, 64)).ravel() for v in vectors]
            got, wanted = function(*vectors), function(*spread)
            for g, w in zip(*((r if c.stores else [r]) for r in (got, wanted)), strict=True):
                g = np.broadcast_to(g, (4, 64)).ravel()
                assert agree(g, w, ULPS.get(c.name, 0)).all(), c
