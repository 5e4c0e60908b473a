import dataclasses

import numpy as np
import pytest
from kernels import kernel

import clnb
from clnb._building import hints


def failure(source, **options):
    with pytest.raises(clnb.BuildError) as caught:
        clnb.build(source, **options)
    return caught.value


def test_a_link_error_has_no_line(device):
    error = failure("float f(float); kernel void k(global float *x) { x[0] = f(x[0]); }")
    assert [(d.severity, d.line) for d in error.diagnostics] == [("error", None)]
    assert "f is called, but it is not defined" in str(error)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            "kernel void k(global int *x) { x[0] = 3 − 1; }",
            "minus sign (U+2212), which should be -",
        ),
        ("kernel void k() { printf(“a”); }", "left double quotation mark"),
        ("__global__ void k(global int *x) {}", "__global__ is kernel"),
        ("kernel void k(global int *x) { x[threadIdx.y] = 1; }", "threadIdx.y is get_local_id(1)"),
        ("kernel void k() { __shared__ int x; __syncthreads(); }", "barrier(CLK_LOCAL_MEM_FENCE)"),
        ("kernel void k(float *x) {}", "global float *a"),
        ("kernel void k(global float *x) { x[0] = sqrtf(x[0]); }", "write sqrt, not sqrtf"),
        ("#include <stdio.h>\nkernel void k() {}", "no standard headers"),
        ("kernel void k(int n) { float a[n]; }", "clnb.local(n)"),
        ("kernel void k(global float *x) { x[0] = x[1] ** 2; }", "pow(x, y)"),
        ("kernel void k(global float *x) { x[0][1] = 2; }", "a[row * width + column]"),
        ("kernel void k(global float *x) { x[0] = abs(x[1]); }", "fabs"),
        ("kernel void k(global float *x) { x[0] = max(x[1], 0); }", "0.0f"),
        ("kernel void k(global float *x) { if (x[0] and x[1]) x[0] = 1; }", "and is &&"),
        ("kernel void k(global float *x) {\n# a comment\n}", "starts with //"),
        ("kernel void k(global float *x) { x[0] = float(1); }", "(float)i"),
        ("kernel void k() { int local = 1; }", "owns the word local"),
    ],
)
def test_hints(device, source, words):
    assert words in str(failure(source))


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("int g = i // 4;\n", "starts a comment"),
        ("x[i] = 9f;", "9.0f"),
        ("x[i] = 2 * float(i);", "(float)i"),
        ("x = 2 * x;", "whole arrays"),
        ("x[i] = x[i]^1.5f;", "pow(x, y)"),
        ("return x[i];", "returns nothing"),
        ("for k in range(4): x[k] = 0;", "for (int k"),
        ("print(i);", "printf"),
        ("x[i] = np.sqrt(2);", "cannot call Python"),
        ("x[i] = -inf;", "INFINITY"),
        ("j = 2;", '"int j = ..."'),
        ("x[get_local_id()] = 1;", "get_global_id(0)"),
        ("barrier();", "CLK_LOCAL_MEM_FENCE"),
        ("if (i)\nint j = 1;", "Put { and }"),
        ("x[0], x[1] = x[1], x[0];", "third variable"),
        ("x[i, 1] = 0;", "row * width"),
        ("int2 at = (i, 1);", "(int2)(x, y)"),
        ("float2 v = 1; v = 2.0 * v;", "2.0f"),
        ("int2 at = 1; float2 v = at + 0.5f;", "convert_float2"),
        ("int2 at = 1; if (at < 3) x[0] = 1;", "all(a < b)"),
        ("local int c[2]; atomic_inc(c[0]);", "&count[i]"),
        ("atomic_add(&x[0], 1.0f);", "int or a uint"),
        ("local int c[2] = {0};", "then wait at a barrier"),
    ],
)
def test_hints_for_a_python_programmers_slips(cpu, statement, words):
    try:
        found = kernel("global float *x", f"\n{statement}\n").program.diagnostics
    except clnb.BuildError as error:
        found = error.diagnostics
    assert words in " ".join(d.hint for d in found), found


def test_a_no_break_space_is_named(device):
    source = "kernel void k(global int *x) {\n\u00a0x[0] = 1; }"
    try:
        found = clnb.build(source).diagnostics
    except clnb.BuildError as error:  # drivers differ on whether it is an error
        found = error.diagnostics
    assert (found[0].line, "no-break space (U+00A0)" in found[0].hint) == (2, True)


def test_doubles_on_a_device_without_them(cpu):
    # Every driver here has doubles, so Clang is told that it has not.
    source = "#pragma OPENCL EXTENSION all : disable\nkernel void k(global double *x) {}"
    found = failure(
        source, options="-cl-std=CL1.1 -cl-ext=-cl_khr_fp64", device="simulator"
    ).diagnostics
    without = dataclasses.replace(cpu, name="Small", extensions=frozenset())
    hint = hints.with_hints(found, without)[0].hint
    assert "Small has no double precision" in hint
    assert clnb.devices(extension="cl_khr_fp64")[0].name in hint


@pytest.mark.parametrize("name", ["dot", "step", "normalize"])
def test_a_kernel_named_like_a_built_in_function(device, name):
    try:
        program = clnb.build(f"kernel void {name}(global int *x) {{ x[0] = 7; }}")
    except clnb.BuildError as error:
        assert f"OpenCL owns the name {name}" in str(error)
        return
    program[name](x := np.zeros(1, np.int32))
    assert x[0] == 7
