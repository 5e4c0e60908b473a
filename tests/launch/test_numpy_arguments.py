"""NumPy arrays passed for pointers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from kernels import add, has_doubles, kernel
from pyopencl import cltypes

import clnb

C_TYPES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint"}
C_TYPES |= {"i8": "long", "u8": "ulong", "f4": "float", "f8": "double"}


def double(type_name="float", before=""):
    return kernel(f"global {type_name} *x", "x[i] *= 2;", before)


@settings(max_examples=150)
@given(data=st.data(), order=st.sampled_from("<>"))
def test_any_dtype_shape_and_strides_go_there_and_back(hardware, data, order):
    code = data.draw(st.sampled_from([c for c in C_TYPES if c != "f8" or has_doubles(hardware)]))
    shape = data.draw(arrays.array_shapes(min_dims=1, max_dims=4, min_side=0, max_side=5))
    source = data.draw(arrays.arrays(order + code, shape))
    index = data.draw(st.tuples(*(st.slices(n) for n in shape)))
    axes = data.draw(st.permutations(range(len(shape))))
    target, flat = np.zeros_like(source), np.zeros(source[index].size, code)
    copy = kernel(
        "global const T *a, global T *b, global T *flat",
        "b[i] = flat[i] = a[i];",
        defines={"T": C_TYPES[code]},
    )
    view = source[index].transpose(axes)
    copy(view, target[index].transpose(axes), flat, global_size=flat.size, local_size=1)
    expected = np.zeros_like(source)
    expected[index] = source[index]
    assert target.tobytes() == expected.tobytes()
    assert flat.tobytes() == view.astype(code).tobytes()


def test_float64_gets_right_values_and_keeps_what_was_left_alone(device):
    x = np.array([0, 1, 0.1, np.pi, np.nan, 1e-60])
    double()(x, global_size=2)
    assert x.tobytes() == np.array([0, 2, 0.1, np.pi, np.nan, 1e-60]).tobytes()


def test_integers_and_lists_convert(device):
    x = np.arange(4)
    double("int")(x)
    assert x.tolist() == [0, 2, 4, 6]
    add()(x, [1, 2, 3, 4.5], out := np.zeros(4))
    assert out.tolist() == [1, 4, 7, 10.5]
    kernel("global const int *a, global int *b", "b[i] = a[i];")([9, 8, 7, 6], x)
    assert x.tolist() == [9, 8, 7, 6]


def test_half_storage(device):
    scale = kernel("global half *x", "vstore_half(2 * vload_half(i, x), i, x);")
    for dtype in np.float16, np.float64:
        scale(x := np.array([0.5, 3], dtype))
        assert x.tolist() == [1, 6]


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("type_name", "value", "words"),
    [
        ("int", np.array([1, 2**40]), r"x\[1\] is 1099511627776.*2147483647"),
        ("uint", np.array([[1, 2], [-3, 4]]), r"x\[1, 0\] is -3"),
        ("float", np.array([1e300]), r"x\[0\] is 1e.300"),
        ("int", np.zeros(2), r"\.astype\(np.int32\)"),
        ("float", np.arange(2), r"\.astype\(np.float32\).*const"),
        ("float", [1.0, 2.0], r"list.*\.astype.*const"),
        ("float", read_only(np.zeros(2, "f4")), r"read-only.*\.astype.*const"),
        ("float", np.zeros(2, complex), "float2"),
        ("float", np.array(["a"]), "must hold numbers"),
        ("float", 3.0, "takes an array"),
        ("float", clnb.local(3), "local pointer"),
        ("float4", np.zeros(6, "f4"), r"shape \(n, 4\)"),
        ("float3", np.zeros(6, "f4"), r"shape \(n, 3\)"),
    ],
)
def test_refusals(type_name, value, words):
    with pytest.raises(clnb.ArgumentError, match=words):
        double(type_name)(value, global_size=1)


def test_a_result_that_does_not_fit_changes_no_array():
    wide, narrow = np.zeros(1, np.int32), np.array([100], np.int8)
    with pytest.raises(clnb.ArgumentError, match=r"set b\[0\] to 200"):
        kernel("global int *a, global int *b", "a[i] = 1; b[i] *= 2;")(wide, narrow)
    assert (wide[0], narrow[0]) == (0, 100)


def test_one_array_passed_twice_is_one_buffer(device):
    k = kernel("global const float *a, global float *b", "b[i] = a == b;")
    for x in np.zeros(2), np.zeros(4, "f4")[::2], clnb.zeros(2), clnb.zeros(3)[1:]:
        k(x, x[:])
        assert np.asarray(x).tolist() == [1, 1]


@pytest.mark.parametrize("make", [np.array, clnb.array])
def test_overlapping_views(device, make):
    x, out = make(np.arange(4, dtype="f4")), np.zeros(3, "f4")
    add()(x[1:], x[:-1], out)
    assert out.tolist() == [1, 3, 5]
    with pytest.raises(clnb.ArgumentError, match="b and out overlap"):
        add()(out, x[1:], x[:-1])
    add()(x[::2], x[::2], x[1::2])
    assert np.asarray(x).tolist() == [0, 0, 2, 4]


def test_float3_is_padded_and_unpadded(device):
    x = np.arange(12, dtype="f4").reshape(4, 3)
    kernel("global float3 *x", "x[i] = x[i].zyx;")(x)
    assert x.tolist() == np.arange(12).reshape(4, 3)[:, ::-1].tolist()


def test_ways_to_hold_vectors():
    swap = kernel("global float2 *x", "x[i] = x[i].yx;")
    for x in (
        np.array([1, 2, 3, 4], "f4"),
        np.array([[1.0, 2], [3, 4]]),
        np.array([1 + 2j, 3 + 4j]),
        np.array([(1, 2), (3, 4)], cltypes.float2),
    ):
        swap(x)
        plain = "f8" if x.dtype in (float, complex) else "f4"
        assert x.view(plain).ravel().tolist() == [2, 1, 4, 3]


@pytest.mark.parametrize(
    ("definition", "name"),
    [
        ("struct Q { int i; float4 v; };", "struct Q"),
        ("typedef struct { int i; /* } */ float4 v; } Q;", "Q"),
        ("typedef struct Tag Q; struct Tag { const float4 v; volatile int i; };", "Q"),
        ("typedef struct __attribute__((packed)) { int i; float4 v; } Q;", "Q"),
        ("#define V float4\nstruct Q { int i;\n#if 0\nint gone;\n#endif\nV v; };", "struct Q"),
        (
            "#if 0\ntypedef struct { int x; } Q;\n#else\n"
            "typedef struct { int i; float4 v; } Q;\n#endif",
            "Q",
        ),
    ],
)
def test_records_are_repacked_by_name(device, definition, name):
    records = np.zeros(3, [("extra", "u1"), ("v", "f8", 4), ("i", "i4")])
    records["v"], records["extra"] = np.arange(12).reshape(3, 4) + 0.1, 9
    expected = records.copy()
    expected["i"] = [3, 7, 11]
    k = kernel(f"global {name} *q", "q[i].i = q[i].v.w;", definition)
    k(records)
    assert records.tobytes() == expected.tobytes()
    with pytest.raises(clnb.ArgumentError, match="has no field v"):
        k(np.zeros(3, [("i", "i4")]))


def test_a_device_array_of_structs_takes_the_parameters_dtype(device):
    k = kernel("global struct Q *q", "q[i].v.z = i;", "struct Q { int i; float3 v; };")
    dtype = k.info().parameters[0].dtype
    assert dtype.itemsize == 32
    k(q := clnb.zeros(3, dtype))
    assert q.get()["v"][:, 2].tolist() == [0, 1, 2]
    with pytest.raises(clnb.ArgumentError, match="never converted"):
        k(clnb.zeros(3, [("i", "i4"), ("v", "f4", 3)]))


def test_typedefs_rows_enums_and_void(device):
    real, tenth = ("double", 0.1) if has_doubles(device) else ("float", float(np.float32(0.1)))
    before = f"typedef {real} real; typedef enum {{ A, B }} E; typedef global short *Shorts;"
    k = kernel(
        "global real *r, global float (*rows)[3], E e, Shorts s, global void *v",
        "r[i] = 0.1; rows[i][2] = e; s[i] = -1; ((global long *)v)[i] = 5;",
        before,
    )
    r, rows, s, v = np.zeros(2), np.zeros((2, 3)), np.zeros(2, int), np.zeros(2, np.int64)
    k(r, rows, 1, s, v)
    assert (r[1], rows[1].tolist(), s[1], v[1]) == (tenth, [0, 0, 1], -1, 5)


def test_none_is_null(device):
    out = np.zeros(1, np.int32)
    kernel("global const float *p, global int *out", "out[0] = p == 0;")(None, out)
    assert out[0] == 1


def test_constant_and_local_pointers(device):
    reverse = kernel(
        "constant int *a, local int *tile, global int *out",
        "tile[i] = a[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[3 - i];",
    )
    reverse([1, 2, 3, 4], clnb.local(4), out := np.zeros(4, int), local_size=4)
    assert out.tolist() == [4, 3, 2, 1]
    with pytest.raises(clnb.ArgumentError, match=r"clnb.local\(count\)"):
        reverse(out, out, out, local_size=4)
    with pytest.raises(clnb.ArgumentError, match="whole number"):
        clnb.local(2.5)


def test_large_arrays_are_copied_on_several_threads(hardware):
    a = np.random.default_rng(0).random((1500, 1001), np.float32)
    add()(a.T, a.T.copy(), out := np.zeros_like(a).T, global_size=a.size)
    assert np.array_equal(out.T, 2 * a)
