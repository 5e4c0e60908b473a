import pickle

import numpy as np
import pytest
from kernels import ADD, add, kernel

import clnb


def failure(source, **options):
    with pytest.raises(clnb.BuildError) as caught:
        clnb.build(source, **options)
    return caught.value


def value_of(expression, before="", **options):
    out = np.zeros(1, np.float32)
    kernel("global float *out", f"out[0] = {expression};", before, **options)(out)
    return out[0]


def test_a_typo_is_quoted_on_its_line(device):
    error = failure(ADD.replace("b[i]", "/* é */ c[i]"), defines={"A": 1, "B": 2})
    (found,) = error.diagnostics
    assert (found.severity, found.file, found.line, found.column) == ("error", None, 3, 29)
    line, caret = str(error).splitlines()[-2:]
    assert line[caret.index("^") :] == "c[i];"


def test_a_warning_is_there_every_time(device):
    for _ in range(2):
        (warning,) = clnb.build("kernel void k(global int *x) {\n x[0] = 1.5f; }").diagnostics
        assert (warning.severity, warning.line) == ("warning", 2)
    assert add().program.diagnostics == []


def test_a_warning_follows_its_line_when_only_comments_and_spacing_change(device):
    places = []
    for above, before in [("", ""), ("\n\n// Why.\n", ""), ("", "/* How. */ ")]:
        source = f"{above}kernel void k(global int *a) {{\na[0] = {before}1.5f;\n}}"
        places += [(d.line, d.column) for d in clnb.build(source).diagnostics]
    assert places == [(2, 8), (5, 8), (2, 19)]


@pytest.mark.parametrize("width", [8, 16])
def test_wide_vectors_pass_through_built_in_functions_without_a_word(hardware, width):
    program = clnb.build(
        f"kernel void k(global float *a) {{ vstore{width}(sqrt(vload{width}(0, a)), 0, a); }}"
    )
    a = np.arange(width, dtype=np.float32) ** 2
    program["k"](a, global_size=1)
    assert (a.round().tolist(), list(program.diagnostics)) == (list(range(width)), [])


def test_an_error_in_a_macro_is_on_the_line_that_uses_it(device):
    error = failure("\nkernel void k(global int *x) {\n x[0] = N; }", defines={"N": "nope"})
    assert [(d.line, "nope" in d.message) for d in error.diagnostics] == [(3, True)]


def test_a_line_directive_does_not_move_the_message(device):
    assert failure("#line 100\nkernel void k() { x; }").diagnostics[0].line == 2


def test_options_do_not_outlast_their_build(hardware):
    warned = "kernel void k(global int *x) { x[0] = %d.5f; }"
    assert clnb.build(warned % 1, options="-w").diagnostics == []
    assert failure(warned % 2, options="-Werror").diagnostics[0].line == 1
    assert [d.severity for d in clnb.build(warned % 3).diagnostics] == ["warning"]
    fast = "#ifndef __FAST_RELAXED_MATH__\n#define __FAST_RELAXED_MATH__ 0\n#endif"
    for options in "-cl-fast-relaxed-math", "":
        assert value_of("__FAST_RELAXED_MATH__", fast, options=options) == bool(options)


def test_parameters_and_fields_named_like_built_in_functions(device):
    k = kernel(
        "global S *s, float step", "s[i].length = step;", "typedef struct { float length; } S;"
    )
    k(s := np.zeros(1, [("length", "f4")]), step=2)
    assert s["length"] == 2


def test_macros_and_options(hardware):
    options = '-DA=1 -D "B=(2 + 3)" -w -cl-fast-relaxed-math'
    assert value_of("A + B * C + __FAST_RELAXED_MATH__", options=options, defines={"C": 0.5}) == 4.5
    assert "nonsense" in str(failure(ADD, options="-nonsense"))


def test_define_makes_another_kernel_and_wins_over_the_source():
    k = kernel("global int *x", "x[0] = N * 100 + __LINE__;", "#define N 1 /* a\nb */")
    x = np.zeros(1, np.int32)
    for variant, expected in (k.define(N=2), 203), (k, 103), (k.define(N=2).define(M=0), 203):
        variant(x)
        assert x[0] == expected
    assert k.define(N=2).program.diagnostics == []


@pytest.mark.parametrize("defines", [{"A B": 1}, {"A": "1\n#error"}, {"A": "1 \\"}, {"A": "/*"}])
def test_a_macro_cannot_spill_into_the_source(defines):
    assert "macro" in str(failure(ADD, defines=defines))


def test_headers(device, tmp_path):
    folder = tmp_path / "my headers"
    folder.mkdir()
    (folder / "outer.h").write_text('#pragma once\n#include "inner.h"\nfloat f() { return N; }')
    includes = '#include "outer.h"\n#include <outer.h> // twice'
    for n in 1, 2:
        (folder / "inner.h").write_text(f'#include "outer.h"\n#define N {n}')
        assert value_of("f()", includes, include_dirs=[folder]) == n
    (folder / "inner.h").write_text("#define N 1\nflot g;")
    found = failure(includes, options=f'-I "{folder}"').diagnostics[0]
    assert (found.file, found.line) == (str(folder / "inner.h"), 2)


def test_pyopencls_own_headers_are_found():
    assert value_of("cfloat_abs(cfloat_new(3, 4))", "#include <pyopencl-complex.h>") == 5


def test_kernels_without_parameters_beside_others(device, capsys):
    source = 'kernel void hello() { printf("hello\\n"); }\nkernel void idle(void) {}\n'
    program = clnb.build(f"{source}typedef int n; kernel void put(global n *x) {{ *x = 1; }}")
    program["hello"](global_size=2)
    program["put"](x=(x := np.zeros(1, np.int32)))
    assert (capsys.readouterr().out, x[0]) == ("hello\nhello\n", 1)


def test_a_huge_source_is_refused():
    assert "limit of 16 MiB" in str(failure(" " * (17 << 20)))


def test_a_program():
    program = clnb.build(ADD)
    assert (list(program.kernels), program.source) == (["add"], ADD)
    with pytest.raises(KeyError, match="It has add"):
        program["ad"]
    assert not clnb.build("float f(float x) { return x; }").kernels


def test_a_kernel_pickles():
    k = pickle.loads(pickle.dumps(kernel("global int *x", "x[0] = N;", defines={"N": 4})))
    k(x := np.zeros(1, np.int32))
    assert x[0] == 4
