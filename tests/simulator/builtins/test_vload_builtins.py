"""vload and vstore, beside PoCL's."""

import numpy as np
import pytest
from builtin_calls import DTYPES, agree, edge_values
from builtin_runs import faults_of, simulate
from engines import Recorder, on_pocl

WIDTHS = ["", 2, 3, 4, 8, 16]
ITEMS = 64
ROW = 16 * ITEMS + 16


def on_both(source, *arguments):
    """The last argument, after the simulator and after PoCL."""
    ours, pocls = ([argument.copy() for argument in arguments] for _ in range(2))
    assert not simulate(source, ours, ITEMS, 16).faults
    on_pocl(source, *pocls, size=ITEMS, local=1)
    assert pocls[-1].any()
    return ours[-1], pocls[-1]


def kernel(parameters, lines):
    return f"kernel void k({parameters}) {{ size_t i = get_global_id(0);\n{' '.join(lines)} }}"


def test_vectors_of_every_type_and_width_at_any_element():
    copies = [(scalar, n) for scalar in DTYPES if scalar != "half" for n in WIDTHS[1:]]
    lines = [
        f"vstore{n}(vload{n}(i, (global const {scalar} *)in + 1), {ITEMS - 1} - i,"
        f" (global {scalar} *)(out + {row * ROW}) + 3);"
        for row, (scalar, n) in enumerate(copies)
    ]
    source = kernel("global const ulong *in, global ulong *out", lines)
    ours, pocls = on_both(source, edge_values("ulong")[0, 1800:], np.zeros(len(copies) * ROW, "u8"))
    assert (ours == pocls).all()


def test_every_address_space():
    source = """
    kernel void k(constant int *in, global int *out) {
        local int shared[3 * 16];
        int own[7], i = get_global_id(0), l = get_local_id(0);
        vstore3(vload3(i, in), l, shared);
        vstore3(vload3(l, shared) * 2, 1, own + i % 2);
        vstore3(vload3(1, own + i % 2), i, out);
    }"""
    ours, pocls = on_both(source, np.arange(3 * ITEMS, dtype="i4"), np.zeros(3 * ITEMS, "i4"))
    assert list(ours) == list(pocls) == list(range(0, 6 * ITEMS, 2))


def forms():
    return [(a, n) for n in WIDTHS for a in (["", "a"] if n else [""])]


def test_loading_halves():
    lines = [
        f"vstore{n}(vload{a}_half{n}(i, (global const half *)in), i, out + {row * ROW});"
        if n
        else "out[i] = vload_half(i, (global const half *)in);"
        for row, (a, n) in enumerate(forms())
    ]
    source = kernel("global const ushort *in, global float *out", lines)
    halves = edge_values("half")[1, 1000:].view("u2")
    assert agree(*on_both(source, halves, np.zeros(len(lines) * ROW, "f4"))).all()


@pytest.mark.parametrize("scalar", ["float", "double"])
def test_storing_halves_with_each_rounding(scalar):
    stores = [(a, n, r) for a, n in forms() for r in ("", "_rte", "_rtz", "_rtp", "_rtn")]
    lines = [
        f"vstore{a}_half{n}{rounding}({f'vload{n}(i, in)' if n else 'in[i]'}, i,"
        f" (global half *)out + {row * ROW});"
        for row, (a, n, rounding) in enumerate(stores)
    ]
    source = kernel(f"global const {scalar} *in, global ushort *out", lines)
    values = np.concatenate([edge_values(scalar)[1, :49], edge_values(scalar)[0, -ROW:]])
    values[49::2] *= 2.0**-16  # among the subnormal halves
    ours, pocls = (r.view("f2") for r in on_both(source, values, np.zeros(len(lines) * ROW, "u2")))
    assert agree(ours, pocls).all()


def test_a_double_is_rounded_to_a_half_once():
    out = np.zeros(1, "f2")
    simulate("kernel void k(global half *o) { vstore_half(1 + 0x1p-11 + 0x1p-40, 0, o); }", [out])
    assert out[0] == 1 + 2**-10


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        ("vload3(i, a)", []),
        ("vload3(i, a + 1)", [("out-of-bounds", [3])]),
        ("vload2(i - 1, a)", [("out-of-bounds", [0])]),
        ("vstore4(0.f, i, a)", [("out-of-bounds", [3])]),
        ("vload2(0, (global float *)((global char *)a + i))", [("misaligned", [1, 2, 3])]),
        ("vload_half3(0, (global half *)a + i)", []),
        ("vloada_half3(0, (global half *)a + i)", [("misaligned", [1, 2, 3])]),
        ("vstorea_half2((float2)0, 0, (global half *)a + i)", [("misaligned", [1, 3])]),
    ],
)
def test_faults(statement, wanted):
    source = kernel("global float *a", [statement.replace("0.f", "(float4)0") + ";"])
    assert faults_of(simulate(source, [np.zeros(12, "f4")], 4)) == wanted


@pytest.mark.parametrize(
    ("value", "uses"),
    [
        ("vload4(0, a).x + vload4(0, a).z", []),
        ("vload4(0, a).y", ["write"]),
        ("(vstore4(vload4(0, a).wzyx, 0, b), b[1] + b[3])", []),
        ("(vstore4(vload4(0, a).wzyx, 0, b), b[2])", ["write"]),
        ("(vstore_half4(vload4(0, a), 0, (half *)b), vload_half(2, (half *)b))", []),
        ("(vstore_half4(vload4(0, a), 0, (half *)b), vload_half(3, (half *)b))", ["write"]),
        ("shuffle(vload4(0, a), (uint2)(2, 1)).x", []),
        ("shuffle(vload4(0, a), (uint2)(2, 1)).y", ["write"]),
        ("select(a[1], a[0], 1)", []),
        ("select(a[1], a[0], 0)", ["write"]),
        ("vload2(never != never, out).x", ["index"]),
    ],
)
def test_unset_components_stay_apart(value, uses):
    lines = [f"float a[4], b[4]; int never; a[0] = a[2] = 1; out[0] = {value};"]
    heard = Recorder()
    simulate(kernel("global float *out", lines), [np.zeros(2, "f4")], heard=heard)
    assert [event.use for event in heard.unsets] == uses
