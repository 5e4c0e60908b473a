"""What clang says of each kernel, when it reads the source as the driver does."""

import numpy as np
import pytest
from kernels import DRIVERS_MACRO, DRIVERS_SEVEN, ON_INTEL, kernel

import clnb
from clnb._building.driver_macros import DriverMacros
from clnb._building.program_builds import ProgramBuilds
from clnb._building.source import assemble
from clnb._clang.survey import survey

FILL = "kernel void fill(global float *a) {\n%s\na[get_global_id(0)] = 1; }\n"
ROWS = "kernel void rows(global float *a) { local float t[2]; t[0] = a[get_global_id(1)]; }\n"
XY = np.array([(1, 2)], [("x", "f4"), ("y", "f4")])
DRIVERS_OWN = [f"defined({DRIVERS_MACRO})", f"{DRIVERS_MACRO} > 16"]
PASTED = f"JOIN({DRIVERS_MACRO[:6]}, {DRIVERS_MACRO[6:]})"
# Intel's compiler targets SPIR, as clang does here.
POCLS_TARGET = [
    "!defined(__SPIR__)",
    "__has_builtin(__builtin_ia32_pause) || __has_builtin(__builtin_arm_yield)",
]


def facts(source, name="k"):
    found = survey(source, source, "", ())
    return found.kernels.get(name, found.others)


def built(source, name="k"):
    return ProgramBuilds(assemble(source), "", None).first.kernels[name]


@pytest.mark.parametrize(
    "source",
    [
        FILL % "#if 0\nlocal float t[8]; t[get_local_id(1)] = 0;\n#endif",
        FILL % "" + ROWS,
        "int unused() { return get_global_id(1); }\n" + FILL % "",
        "#define X 0\n" + FILL % "a[get_global_id(X)] = get_local_size(1 - 1);",
        FILL % "local float *unset, *other = 0;",
    ],
)
def test_code_that_a_kernel_cannot_reach_does_not_count(source):
    clnb.build(source)["fill"](a := np.zeros(4, np.float32))
    assert a.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("source", "needed"),
    [
        ("int row() { return get_global_id(1); }\n" + FILL % "a[0] = row();", "global_size"),
        ("#define ID(n) get_##n##_id(1)\n" + FILL % "a[0] = ID(group);", "global_size"),
        (FILL % "a[0] = get_global_id((int)a[1]);", "global_size"),
        ("typedef local float Tile[4];\n" + FILL % "Tile t; t[1] = 0; a[0] = t[1];", "local_size"),
        ("#define IN(a) __lo##a\n" + FILL % "IN(cal) int n; n = 1; a[0] = n;", "local_size"),
    ],
)
def test_code_behind_helpers_and_macros_counts(source, needed):
    with pytest.raises(clnb.LaunchError, match=needed):
        clnb.build(source)["fill"](np.zeros(4, np.float32))


def test_local_memory_is_added_up_for_each_kernel():
    source = ROWS + "kernel void k() { local int a[3][5], b; local float3 c; a[1][2] = b + c.x; }"
    assert (facts(source).local_bytes, facts(source, "rows").local_bytes) == (60 + 4 + 16, 8)


def test_only_a_kernel_that_reaches_printf_prints(capsys):
    source = '#define SAY(a, b) a##b\nvoid say() { SAY(pri, ntf)("%d\\n", 7); }\n'
    source += "kernel void k() { say(); } kernel void quiet() {}"
    assert (built(source).prints, built(source, "quiet").prints) == (True, False)
    clnb.build(source)["k"](global_size=1)
    assert capsys.readouterr().out == "7\n"


@pytest.mark.parametrize("condition", [*DRIVERS_OWN, PASTED, *([] if ON_INTEL else POCLS_TARGET)])
def test_a_vendors_branch_is_read_as_its_driver_reads_it(cpu, condition):
    def chosen(live, dead):
        return f"#if {condition}\n{live}\n#else\n{dead}\n#endif\n"

    before = "#define JOIN(start, end) start##end\n" + chosen(
        "typedef struct { float y, x; } P;", "typedef struct { float x, y, z; } P;"
    )
    body = "\n" + chosen("o[0] = p->x + get_global_id(1);", "")
    k, out = kernel("global const P *p, global float *o", body, before), np.zeros(1, np.float32)
    with pytest.raises(clnb.LaunchError, match="needs a global_size"):
        k(XY, out)
    k(XY, out, global_size=1)
    assert out[0] == 1


def test_each_device_has_its_own_branch(device):
    before = f"typedef struct {{\n#if {DRIVERS_OWN[0]}\nfloat y, x;\n"
    before += "#else\nfloat x; int y;\n#endif\n} P;"
    k = kernel("P p, global float *o", "o[0] = p.x * 10 + p.y;", before)
    k({"x": 1, "y": 2}, out := np.zeros(1, np.float32))
    assert out[0] == 12


def test_options_reach_both_compilers():
    before = "#ifdef __FAST_RELAXED_MATH__\n#define D 0\n#else\n#define D 1\n#endif"
    arguments = "global int *x", "x[get_global_id(D)] = 1;", before
    kernel(*arguments, options="-cl-fast-relaxed-math")(x := np.zeros(2, np.int32))
    assert x.all()
    with pytest.raises(clnb.LaunchError):
        kernel(*arguments)(x)


def test_a_source_whose_macros_make_no_difference_is_left_as_it_is():
    asked = []

    def no_macros(text, count):
        asked.append(text)
        return [0] * count

    macros = DriverMacros(no_macros, "")
    for source in "int a;", "#ifndef TILE\n#endif", "#if TILE > 1\n#endif":
        assert macros.view(source) == source
    assert len(asked) == 1


def test_a_layout_on_which_the_compilers_differ_is_refused(cpu):
    before = "typedef struct { float pad[sizeof(__VERSION__) + __clang_major__], x; } P;"
    with pytest.raises(clnb.ArgumentError, match=r"for the driver, but \d+ for clang"):
        kernel("global P *p", "", before)(np.zeros(1, [("x", "f4")]))


def test_typedefs_of_images_and_samplers(device):
    before = "typedef read_only image2d_t Picture; typedef Picture Photo; typedef sampler_t How;"
    k = kernel("Photo p, How s, global float *o", "*o = read_imagef(p, s, (int2)0).x;", before)
    k(np.float32([[5]]), clnb.sampler(), out := np.zeros(1, np.float32), global_size=1)
    assert out[0] == 5


def test_each_image_is_followed_on_its_own():
    source = """
        float4 both(image2d_t u, image2d_t f) {
            return convert_float4(read_imageui(u, (int2)0)) + read_imagef(f, (int2)0); }
        kernel void k(image2d_t a, int n, image2d_t b, write_only image2d_t c, image2d_t d) {
            write_imagei(c, (int2)get_image_width(d), convert_int4(both(b, a))); }"""
    expected = {0: {"read_imagef"}, 2: {"read_imageui"}, 3: {"write_imagei"}, 4: set()}
    assert facts(source).applied == expected


@pytest.mark.parametrize(
    "statement",
    [
        'asm("mov.f32 %0, %1;" : "=f"(x) : "f"(x));',
        "x = __builtin_amdgcn_fractf(x);",
    ],
)
def test_code_for_one_vendor_still_has_facts(statement):
    source = f"""
        typedef struct __attribute__((packed)) {{ char c; float f; }} P;
        constant int table[] = {{ 1, 2 }};
        static float odd(float x) {{ {statement} return x; }}
        kernel void k(global P *p, image2d_t photo) {{
            p[get_global_id(0)].f = odd(read_imagef(photo, (int2)0).x); }}
        float row() {{ return get_global_id(1); }}
        __attribute__((reqd_work_group_size(2, 2, 1))) kernel void rows(global float *a) {{
            local float t[4]; t[0] = odd(row()); printf("%f\\n", t[0]); }}"""
    k, rows = facts(source), facts(source, "rows")
    assert (k.one_dimensional, k.declares_local, k.prints) == (True, False, False)
    assert (rows.one_dimensional, rows.declares_local, rows.prints) == (False, True, True)
    assert k.image_functions == {"read_imagef"}
    assert (k.applied, rows.local_bytes) == ({1: {"read_imagef"}}, 16)
    members = k.parameters[0].type.plain.target.plain.members
    assert [(member.name, member.offset) for member in members] == [("c", 0), ("f", 1)]


def test_only_the_kernels_that_reach_unknown_code_lose_their_facts():
    source = """
        typedef struct __attribute__((packed)) { char c; float f; } P;
        static float odd(float x) { printf("é"); return vendor_shuffle(x, (vendor_mask)1).s0; }
        kernel void k(global P *p, image2d_t photo) { p->f = odd(read_imagef(photo, (int2)0).x); }
        """
    k, rows = facts(source + ROWS), facts(source + ROWS, "rows")
    assert (k.dimensions, k.declares_local, k.prints, k.applied) == (3, True, True, {})
    assert (rows.dimensions, rows.local_bytes, rows.prints) == (2, 8, False)
    assert k.image_functions == {"read_imagef"}
    members = k.parameters[0].type.plain.target.plain.members
    assert [(member.name, member.offset) for member in members] == [("c", 0), ("f", 1)]


def test_a_built_in_that_only_the_driver_knows(cpu):
    before = "typedef struct { float y, x; } P;"
    k = kernel("global const P *p, global float *o", f"o[i] = p[i].x * {DRIVERS_SEVEN};", before)
    with pytest.raises(clnb.LaunchError, match="may use more than dimension 0"):
        k(XY, out := np.zeros(1, np.float32))
    k(XY, out, global_size=1)
    assert out[0] == 7


def test_local_memory_beside_unknown_code_needs_a_local_size(cpu):
    k = kernel("global float *o", f"local float t[1]; t[0] = {DRIVERS_SEVEN}; o[i] = t[0];")
    k(out := np.zeros(1, np.float32), global_size=1, local_size=1)
    assert out[0] == 7
    with pytest.raises(clnb.LaunchError, match="may use local memory"):
        k(out, global_size=1)


def test_a_source_that_clang_can_only_preprocess():
    k = facts("vendor_type table; kernel void k(image2d_t a) { read_imageui(a, (int2)0); }")
    assert (k.one_dimensional, k.declares_local, k.prints) == (False, True, True)
    assert k.image_functions == {"read_imageui"}


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("#define OUT global float *\nvoid halve(OUT x) { *x /= 2; }", True),
        ("#if 0\nvoid halve(global float *x) {}\n#endif", False),
        ("void halve(global float *x);", False),
        ("float halve(global float *x) { return *x / 2; }", False),
    ],
)
def test_a_function_that_looks_like_a_kernel_is_named(source, named):
    assert ("kernel void halve" in repr(clnb.build(source))) == named
