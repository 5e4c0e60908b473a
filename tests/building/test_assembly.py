"""Assembly, line by line, with no GPU."""

from pathlib import Path

import pytest

import clnb
from clnb._building.assembly.listing import read
from clnb._building.assembly.meanings import meaning_of
from clnb._building.source import assemble

SOURCE = """\
float half_of(float x) { return x * 0.5f; }
kernel void mirror(global const float *a, global float *out, global int *count, int n) {
    local float tile[64];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = half_of(a[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)  // <script>
        out[i] = sqrt(tile[63 - l]);
    atomic_inc(count);
}
kernel void wide(global const float4 *a, global float4 *out) {
    out[get_global_id(0)] = fma(a[get_global_id(0)], a[0], a[1]);
}
kernel void waves(global float *x) { x[0] = sinh(x[1]); }
"""


@pytest.fixture
def program(hardware):
    return clnb.build(SOURCE)


def meanings(assembly, line):
    return [words for kind, words in map(meaning_of, assembly.lines[line]) if kind]


@pytest.mark.parametrize("target", [None, "ptx", "amd"])
def test_each_line_has_its_own_instructions(program, target):
    assembly = program["mirror"].assembly(target)
    assert meanings(assembly, 5) == ["reads global memory", "writes local memory"]
    assert meanings(assembly, 6) == ["waits for the work-group"]
    assert {"reads local memory", "writes global memory"} <= set(meanings(assembly, 8))
    assert any("mul" in instruction for instruction in assembly.lines[1])
    assert assembly.lines[3] == []
    counts = assembly.counts
    assert (counts["atomic"], counts["barrier"], counts["call"]) == (1, 1, 0)
    assert counts["branch"] >= 1
    assert assembly.lines[12] == []  # another kernel's
    own = target is None and clnb.current_device().type == "gpu"
    assert ("the driver" if own else "clang") in repr(assembly)


def test_the_ptx_that_nvidias_driver_gave_for_the_same_source():
    text = (Path(__file__).with_name("logs") / "nvidia.ptx").read_text(encoding="utf-8")
    assembly = read("mirror", "ptx", "the driver", text, assemble(SOURCE))
    assert meanings(assembly, 5) == ["reads global memory", "writes local memory"]
    assert (assembly.lines[6], assembly.counts["instructions"]) == (["bar.sync 0"], 40)


def test_amd_says_how_many_registers(program):
    source = """kernel void k(global float *x, int n) {
        float kept[N];
        _Pragma("unroll") for (int j = 0; j < N; j++) kept[j] = x[get_global_id(0) + j * n];
        for (int t = 0; t < n; t++)
            _Pragma("unroll") for (int j = 0; j < N; j++) kept[j] *= kept[(j + 1) % N];
        x[get_global_id(0)] = kept[0];
    }"""
    few, many = (clnb.build(source, defines={"N": n})["k"].assembly("amd") for n in (2, 48))
    assert 0 < few.registers < 24 < 48 <= many.registers


@pytest.mark.parametrize("target", ["ptx", "amd"])
def test_vectors_and_missing_built_ins(program, target):
    assert "writes global memory, 4 words at once" in meanings(program["wide"].assembly(target), 12)
    assert program["waves"].assembly(target).counts["call"] == 1


@pytest.mark.parametrize("target", ["ptx", "amd"])
def test_a_function_that_stays_a_call_is_shown(target):
    source = """int f(global int *x, int n) { return n < 2 ? x[n] : f(x, n - 1) - f(x, n / 2); }
    kernel void k(global int *x) { x[2] = f(x, x[3]); }"""
    assembly = clnb.build(source, device="simulator")["k"].assembly(target)  # drivers may refuse it
    assert "calls a function" in meanings(assembly, 1)


def test_inline_ptx_has_no_amd_form():
    source = """kernel void k(global int *x) {
    #ifdef __AMDGCN__
        __asm__("mov.f32 %0, 0;" : "=f"(x[0]));
    #endif
    }"""
    with pytest.raises(clnb.BuildError, match="cannot make amd assembly of k"):
        clnb.build(source)["k"].assembly("amd")


def test_the_magic(notebook):
    notebook.run(f"%%cl\n{SOURCE}")
    shown = notebook.run("%cl_asm mirror  # a remark (in brackets)")
    assert "   7 |     barrier(" in shown.text and "&lt;script&gt;" in shown.html
    compared = notebook.run("%cl_asm -t amd mirror wide").text.splitlines()
    assert compared[0].split() == ["mirror", "wide"]
    assert ["barrier", "1", "0"] in [line.split() for line in compared]
    assert "sass" in notebook.run("%cl_asm -t sass mirror", raises="ArgumentError").text
    notebook.run("%cl_asm nothing", raises="UsageError")
