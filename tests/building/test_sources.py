"""Headers, macros from outside, odd characters, and programs in files."""

import pickle

import numpy as np
import pytest
from kernels import DRIVERS_MACRO

import clnb

PUT = "\nkernel void k(global int *x) { x[0] = %s; }"


def result(program_or_kernel):
    k = program_or_kernel["k"] if isinstance(program_or_kernel, clnb.Program) else program_or_kernel
    k(x := np.zeros(1, np.int32))
    return x[0]


def value(expression, before="", **options):
    return result(clnb.build(before + PUT % expression, **options))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes headers in the current folder."""
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.h").write_text(text, encoding="utf-8")

    return write


@pytest.mark.parametrize(
    "guarded",
    [
        "// Why.\n#ifndef H{n}\n#define H{n}\n{uses}{code}\n#endif // H{n}\n",
        "#if !defined(H{n})\n#define H{n}\n#ifndef OFF\n{uses}#endif\n{code}\n#endif",
        "#pragma once\n{uses}{code}",
    ],
)
def test_guarded_headers_do_not_multiply(write, guarded):
    for n in range(40):
        uses = "".join(f'#include "h{m}.h"\n' for m in range(max(0, n - 4), n))
        code = f"int f{n}() {{ return {f'f{n - 1}() + 1' if n else 0}; }}"
        write(**{f"h{n}": guarded.format(n=n, uses=uses, code=code)})
    assert value("f39()", '#include "h39.h"') == 39


def test_a_guarded_header_is_there_whichever_include_is_live(write):
    write(
        a="#ifndef A\n#define A\n#define SEVEN 7\n#endif",
        b='#ifndef B\n#define B\n#include "a.h"\n#endif',
    )
    choices = "".join(f'#if N == {n}\n#include "a.h"\n#endif\n' for n in range(7))
    k = clnb.build(choices + PUT % "SEVEN + N", defines={"N": 0})["k"]
    assert [result(k), result(k.define(N=1)), result(k.define(N=6))] == [7, 8, 13]
    assert value("SEVEN", '#include "b.h"\n#include "a.h"', defines={"B": 1}) == 7
    assert value("SEVEN", '#include "a.h"\n#undef A\n#undef SEVEN\n#include "a.h"') == 7


def test_a_header_without_a_guard_is_written_in_each_time(write):
    write(
        term="+ 1",
        again='+ 1\n#ifndef TWICE\n#define TWICE\n#include "again.h"\n#endif',
        circle='#include "circle.h"\n#define N 4',
    )
    assert value('0\n#include "term.h"\n#include "term.h"\n#include "again.h"\n') == 4
    assert value("N", '#include "circle.h"') == 4


def test_a_macro_names_a_header(write):
    write(one="#define N 1", two="#define N 2\n#define NEXT <three.h>\n#include NEXT", three="?")
    source = "#define TEXT(x) #x\n#define NAME(x) TEXT(x.h)\n#include NAME(WHICH)" + PUT % "N"
    k = clnb.build(source, defines={"WHICH": "one"})["k"]
    write(one="#define N 5", three="")
    assert [result(k), result(k.define(WHICH="two")), result(k.define(M=0))] == [1, 2, 1]
    assert result(pickle.loads(pickle.dumps(k))) == 1
    for wrong in source.replace("WHICH", "four"), "\n\n#include NOTHING":
        with pytest.raises(clnb.BuildError) as caught:
            clnb.build(wrong)
        assert caught.value.diagnostics[0].line == 3


def test_each_driver_gets_the_header_that_its_macros_name(write, cpu):
    import pyopencl

    write(own="#define N 1", other="#define N 2")
    source = f'#ifdef {DRIVERS_MACRO}\n#define H "own.h"\n#else\n#define H "other.h"\n#endif'
    k = clnb.build(f"{source}\n#include H" + PUT % "N")["k"]
    assert result(k) == 1
    clnb.use("simulator")
    assert result(k) == 2
    write(other="#error")
    k = clnb.build(f"{source}\n#include H" + PUT % "N", device=cpu)["k"]
    assert k.to_pyopencl(pyopencl.Context([cpu.to_pyopencl()])).num_args == 1


def test_a_long_chain_of_headers(write):
    write(**{f"h{n}": f'#include "h{n + 1}.h"' for n in range(1500)}, h1500="#define N 3")
    assert value("N", '#include "h0.h"') == 3


def test_directives_as_c_allows_them(write):
    write(a="#define A 1", b="#define B 2 \\", c="#define C 4")
    source = '/* a\nb */ # /* c */ include "a.h" /* d\ne */\n#inc\\\nlude \\\n "b.h"\n'
    source += '%:include "c.h"\n/*\n#include "none.h"\n*/'
    assert value("A + B + C", source) == 7


def test_line_numbers_survive_headers_and_macros(write):
    write(a="\n\nint in_header() { return __LINE__; }\n#define HERE __LINE__")
    source = '#define N 1\nint above() { return __LINE__; }\n#if 0\n#include "a.h"\n#endif\n'
    source += '#include "a.h"'
    assert value("above() * 100 + in_header() * 10 + HERE", source, defines={"N": 2}) == 237
    with pytest.raises(clnb.BuildError) as caught:
        value("nope", source, defines={"N": 2})
    assert [(d.file, d.line) for d in caught.value.diagnostics] == [(None, 7)]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("#define N 7", 2),
        ("#define N \\\n 7\n#define N 8", 2),
        ("#undef N\n#define N 7", 7),
        ("#if 0\n#undef N\n#endif\n#define N 7", 2),
        ("enum { FIRST = N };\n#undef N\n#define N (FIRST + 1)", 3),
    ],
)
def test_a_macro_from_outside_wins_until_it_is_undefined(before, expected):
    program = clnb.build(before + PUT % "N", defines={"N": 2})
    assert (result(program), program.diagnostics) == (expected, [])


@pytest.mark.parametrize("before", ["// \0", "\0", "/* \udcff */", "\ufeff", "// \x0c \u2028 \x85"])
def test_odd_characters_cut_nothing_off(before):
    assert value('sizeof("a\0b")', before) == 4


@pytest.mark.parametrize(
    "arguments",
    [
        {"source": "int \udcff;"},
        {"source": "", "options": "-cl-\0"},
        {"source": "", "options": "-cl-\udcff"},
        {"source": "int a = N;", "defines": {"N": "\udcff"}},
        {"source": '#include "a\0\udcff' + "b" * 5000 + '"'},
        {"source": PUT % ("(" * 5000 + "1" + ")" * 5000)},
    ],
)
def test_what_cannot_build_is_a_build_error(arguments):
    with pytest.raises(clnb.BuildError):
        clnb.build(**arguments)


def test_names_in_any_alphabet(device):
    source = """typedef struct { float 高さ, größe; } Größen;
        kernel void übertrage(global const Größen *maße, float π, global float *ответ) {
            ответ[get_global_id(0)] = maße->größe * π * Δ; }"""
    if "NVIDIA" in device.platform:  # the names go into PTX, which is ASCII
        with pytest.raises(clnb.BuildError, match="only A to Z"):
            clnb.build(source.replace("übertrage", "copy"), defines={"Δ": 5})
        return
    k, out = clnb.build(source, defines={"Δ": 5})["übertrage"], np.zeros(1, np.float32)
    k(maße=np.array([(2, 1)], [("größe", "f4"), ("高さ", "f4")]), π=3, ответ=out)
    assert out[0] == 30
    assert "Größen *maße" in repr(k)


def test_a_file_finds_its_own_headers_and_is_named_in_messages(tmp_path):
    (tmp_path / "n.h").write_text("#define N 6")
    path = tmp_path / "my kernel.cl"
    path.write_text('#include "n.h"' + PUT % "N", newline="\r\n")
    assert (result(clnb.build(path)), clnb.build(path).source) == (6, path.read_text())
    path.write_text(PUT % "nope")
    with pytest.raises(clnb.BuildError) as caught:
        clnb.build(path)
    assert [(d.file, d.line) for d in caught.value.diagnostics] == [(str(path), 2)]
    for wrong, words in (tmp_path / "none.cl", "no file"), (tmp_path, "no file"), ("k.cl", "Path"):
        with pytest.raises(clnb.BuildError, match=words):
            clnb.build(wrong)


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")],
)
def test_a_saved_program_builds_alone(write, tmp_path, encoding, line_end):
    write(a="#pragma once\n// Größe\n#define A \\\n 100", b='#include "a.h"\n#define N 9')
    source = '#include "a.h"\n#include B' + PUT % "A + N * 10 + __FAST_RELAXED_MATH__"
    defines, path = {"N": 2, "B": '"b.h"'}, tmp_path / "saved.cl"
    clnb.build(source, defines=defines, options="-cl-fast-relaxed-math").save(path)
    for header in tmp_path.glob("*.h"):
        header.unlink()
    text = path.read_text(encoding="utf-8")
    assert tmp_path.name not in text
    path.write_text(text, encoding=encoding, newline=line_end)
    again = clnb.build(path)
    assert (result(again), result(again["k"].define(N=3)), again.diagnostics) == (121, 131, [])
    again.save(str(path))
    assert path.read_text(encoding="utf-8").replace("\ufffd" * 2, "öß") == text


def test_a_file_cannot_ask_for_any_option_it_likes():
    first = "// clnb options: -include none.h -cl-std=CL1.1"
    assert value("__OPENCL_C_VERSION__", first) == 110
    assert value("__OPENCL_C_VERSION__", first, options="-cl-std=CL1.2") == 120


def test_a_cell_is_saved_with_what_it_uses(notebook, tmp_path):
    notebook.run("%%cl base -D N=4\nint twice(int a) { return 2 * a; }")
    notebook.run("%%cl top --use base\nkernel void µ() {}" + PUT % "twice(N)")
    notebook.run("µ(global_size=1)\ntop.save('top.cl')")
    assert result(clnb.build(tmp_path / "top.cl")) == 8
