"""Every built-in function that the compiler lets through can be run, or is named with its line.

Clang cannot list its built-ins, so the candidates come from the header that PoCL ships.
"""

import functools
import importlib.metadata
import re

import numpy as np
import pytest
from engines import simulate

from clnb._clang.compiler import CompileError, run_clang
from clnb._simulator import builtins
from clnb._simulator.builtins.pure import PURE, TWO_RESULTS

OURS = {*PURE, *TWO_RESULTS, *builtins.WITH_EFFECTS, *builtins.WORK_ITEMS}


@functools.cache
def candidates():
    files = importlib.metadata.files("pocl-binary-distribution")
    header = next(file for file in files if file.name == "opencl-c.h").read_text()
    return sorted({*re.findall(r"__ovld\b[^(;]*?(\w+) *\(", header), *OURS} - {"printf"})


def declared(options):
    """The candidates that clang knows. A name alone is an error either way, but another one."""
    names = [name for name in candidates() if not name.startswith(("llvm.", "__"))]
    source = "void f(void) {\n" + "\n".join(f"{name};" for name in names) + "}"
    quick = ["-fsyntax-only", "-ferror-limit", "0", "-fno-spell-checking", "-w"]
    with pytest.raises(CompileError) as error:
        run_clang(source, quick, [options])
    return set(names) - set(re.findall(r"undeclared identifier '(\w+)'", error.value.log))


def test_every_declared_function_is_in_a_table():
    found = set().union(*(declared(f"-cl-std=CL{version}") for version in ("1.2", "2.0", "3.0")))
    assert len(found) > 900
    assert sorted(found - OURS) == []
    assert sorted(n for n in OURS - found if not n.startswith(("llvm.", "__"))) == ["printf"]


def test_a_function_that_is_in_no_table_is_named_with_its_line(monkeypatch):
    monkeypatch.delitem(PURE, "cbrt")
    source = "kernel void k(global float *a) {\n a[0] = 1;\n a[1] = cbrt(a[0]);\n}"
    stop = simulate(source, np.zeros(2, "f4")).stopped
    assert (stop.reason, stop.what, stop.location.line) == ("unsupported", "the function cbrt", 3)


def test_get_fence_follows_a_generic_pointer():
    source = """kernel void k(global int *a) {
        local int shared;
        a[get_global_id(0)] = get_fence(get_global_id(0) ? (int *)&shared : (int *)a);
    }"""
    out = np.zeros(2, "i4")
    assert simulate(source, out, size=2, options="-cl-std=CL2.0").stopped is None
    assert list(out) == [2, 1]
