"""Scalars, vectors and structs passed by value."""

import collections

import numpy as np
import pytest
from kernels import add, has_doubles, kernel
from pyopencl import cltypes

import clnb

TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "long": "i8", "ulong": "u8", "float": "f4", "double": "f8",
}  # fmt: skip
LANES = (2, 3, 4, 8, 16)


def types_of(device):
    return {t: code for t, code in TYPES.items() if t != "double" or has_doubles(device)}


@pytest.mark.parametrize("two", [2, 2.0, np.int32(2), np.int64(2), np.float64(2), np.array(2)])
def test_every_two_is_a_float_two(device, two):
    out = np.zeros(1, np.float32)
    kernel("float x, global float *out", "out[0] = x;")(two, out)
    assert out[0] == 2


def test_each_scalar_type_takes_its_extremes(device):
    types = types_of(device)
    parameters = ", ".join(f"{t} x_{t}, global {t} *out_{t}" for t in types)
    copy = kernel(parameters, " ".join(f"out_{t}[0] = x_{t};" for t in types))
    for end in "min", "max":
        values = {
            t: getattr((np.finfo if "f" in c else np.iinfo)(c), end) for t, c in types.items()
        }
        outs = {t: np.zeros(1, code) for t, code in types.items()}
        copy(*(each for t in types for each in (values[t], outs[t])))
        assert {t: out[0] for t, out in outs.items()} == values


def test_each_vector_type(device):
    names = [(f"{t}{n}", code, n) for t, code in types_of(device).items() for n in LANES]
    source = "".join(
        f"kernel void k_{v}({v} x, global {v} *out) {{ out[1] = x; }}" for v, _, _ in names
    )
    program = clnb.build(source)
    for name, code, lanes in names if device.type != "cpu" else names[::4]:
        out = np.zeros((2, lanes), code)
        program[f"k_{name}"](range(1, lanes + 1), out, global_size=1)
        assert out.tolist() == [[0] * lanes, list(range(1, lanes + 1))], name


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((1, 2), [1, 2]),
        (np.array([1.0, 2.0]), [1, 2]),
        (1 + 2j, [1, 2]),
        (3, [3, 3]),
        (cltypes.make_float2(1, 2), [1, 2]),
    ],
)
def test_ways_to_write_a_vector(given, expected):
    out = np.zeros(2, np.float32)
    kernel("float2 x, global float2 *out", "*out = x;")(given, out)
    assert out.tolist() == expected


@pytest.mark.parametrize(
    ("type_name", "value", "words"),
    [
        ("int", 2.5, "x is 2.5.*-2147483648 to 2147483647"),
        ("uint", -1, "x is -1.*0 to 4294967295"),
        ("uchar", 300, "x is 300.*0 to 255"),
        ("int", float("nan"), "x is nan"),
        ("int", "3", "x is '3'"),
        ("int", None, "x is None"),
        ("int", np.zeros(3), r"given an array.*global int \*x"),
        ("float", 1e300, "x is 1e.300.*3.4e.38"),
        ("float", 10**400, "3.4e.38"),
        ("float", 1j, "x is 1j"),
        ("uchar2", (1, 256), r"x\[1\] is 256"),
        ("uchar2", (1, 2, 3), "takes 2 numbers"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(type_name, value, words):
    with pytest.raises(clnb.ArgumentError, match=words):
        kernel(f"{type_name} x", "")(value, global_size=1)


BODY = """
typedef float real;
typedef struct { char tag; float4 v; struct { short a[2]; real r; } inner; } Body;
"""
Body = collections.namedtuple("Body", "inner v tag")
INNER = np.dtype([("r", "f8"), ("a", "i8", 2)])


@pytest.mark.parametrize(
    "body",
    [
        {"v": (1, 2, 3, 4), "tag": 7, "inner": {"a": [5, 6], "r": 0.5}},
        (7, (1, 2, 3, 4), ([5, 6], 0.5)),
        Body(([5, 6], 0.5), (1, 2, 3, 4), 7),
        np.array(
            ((0.5, [5, 6]), 7, [1, 2, 3, 4]), [("inner", INNER), ("tag", "i8"), ("v", "f8", 4)]
        ),
    ],
)
def test_structs_and_typedefs_by_value(device, body):
    read = "o[0] = b.tag; o[1] = b.v.w; o[2] = b.inner.a[1]; o[3] = b.inner.r * s;"
    out = np.zeros(4, np.float32)
    kernel("Body b, real s, global real *o", read, BODY)(body, 3, out, global_size=1)
    assert out.tolist() == [7, 4, 6, 1.5]


def test_a_struct_with_a_field_missing():
    with pytest.raises(clnb.ArgumentError, match="b lacks v and inner"):
        kernel("Body b", "", BODY)({"tag": 1}, global_size=1)


def test_arguments_by_name():
    a, out = np.ones(3, np.float32), np.zeros(3, np.float32)
    assert add()(a, out=out, b=2 * a) is None
    assert out.tolist() == [3, 3, 3]


def test_a_parameter_named_like_an_option_goes_by_position():
    out = np.zeros(1, np.int32)
    k = kernel("global int *self, int timeout", "self[0] = timeout;")
    k(out, 5, timeout=30)
    assert out[0] == 5
    with pytest.raises(clnb.ArgumentError, match="by position"):
        k(self=out, timeout=5)


@pytest.mark.parametrize(
    ("count", "named", "words"),
    [
        (2, [], "missing out"),
        (4, [], "takes 3 arguments, but was given 4"),
        (2, ["ouy"], "no parameter ouy. Did you mean out?"),
        (3, ["globalsize"], "Did you mean global_size?"),
        (3, ["a"], "given a twice"),
    ],
)
def test_a_wrong_call_shows_the_signature(count, named, words):
    a = np.zeros(3, np.float32)
    with pytest.raises(clnb.ArgumentError) as caught:
        add()(*[a] * count, **dict.fromkeys(named, a))
    assert words in str(caught.value)
    assert "add(global const float *a, global const float *b, global float *out)" in str(
        caught.value
    )
