"""printf, beside the C library's and PoCL's."""

import ctypes
import itertools
import math
import platform

import numpy as np
import pytest
from builtin_runs import faults_of, simulate

import clnb
from clnb._simulator.builtins.printf_format import parse
from clnb._simulator.engine import Limits


def source_of(*statements):
    body = "".join(f"printf({statement});\n" for statement in statements)
    return f"kernel void k() {{ int i = get_global_id(0);\n{body}}}"


INTEGERS = [0, 1, -1, 42, -300, 2**31, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, 1.5, 2.5, -1 / 3, 1e-5, 1.999999, 1e5, 1e21, 5e-324, math.inf, math.nan]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="C libraries differ on %a and NaN")
@pytest.mark.parametrize("letter", "diouxXfFeEgGaAcs")
def test_every_flag_agrees_with_c(letter):
    snprintf, buffer = ctypes.CDLL(None).snprintf, ctypes.create_string_buffer(200)
    if letter in "cs":
        flags, lengths, values = ["", "-"], [""], [65, 321] if letter == "c" else ["", "words"]
    else:
        flags = ["".join(some) for n in range(3) for some in itertools.combinations("-+ #0", n)]
        lengths, values = (["hh", "h", "", "l"], INTEGERS) if letter in "diouxX" else ([""], FLOATS)
    as_c = {int: ctypes.c_int64, float: ctypes.c_double, str: str.encode}
    for parts in itertools.product("%", flags, ["", "1", "12"], ["", ".", ".1", ".9"], lengths):
        template = "".join(parts) + letter
        _, conversion, _ = parse(template)
        for value in values:
            snprintf(buffer, ctypes.c_size_t(200), template.encode(), as_c[type(value)](value))
            assert conversion.show(value) == buffer.value.decode(), (template, value)


def test_agrees_with_pocl(capsys):
    source = source_of(
        r'"plain, 100%%\n"',
        r'"%d %i %u %x %#o|%5d|%-5d|%+05d\n", -1, 7, -1, 255, 8, 42, 42, 42',
        r'"%hhd %hhu %hd %hu %ld %lu %lX\n", 200, 200, 40000, 40000, LONG_MIN, ULONG_MAX, -2L',
        r'"%f %.2f %10.3e %g %G %f\n", 0.1f, 2.675, -12345.678f, 1e-5f, 1e20, -INFINITY',
        r'"%c%c %s|%8s|%-8s|%.2s\n", 111, 107, "one", "two", "three", "four"',
        r'"%v2hhd %#v4hhx %v3hu\n", (char2)(-1, 2), (uchar4)(250, 1, 0, 16), (ushort3)(1, 2, -1)',
        r'"%3v8hld %v2lu\n", (int8)(1, 2, 3, 4, 5, 6, 7, -8), (ulong2)(1, ULONG_MAX)',
        r'"%.1v4hlf %v2le\n", (float4)(1, 2.5f, -3, 4), (double2)(1e100, -0.5)',
        r'"größe %d ✓\n", i',
    )
    clnb.build(source, device="cpu")["k"](global_size=1)
    result = simulate(source, [])
    assert result.printed == capsys.readouterr().out
    assert result.printed.count("\n") == 9 and not result.faults


def test_lanes_print_in_order_each_with_its_own_strings():
    source = source_of(r'i == 1 ? "<%s %v2hld>" : "[%s %v2hld]", i ? "b" : "a", (int2)(i, 9)')
    assert simulate(source, [], 3).printed == "[a 0,9]<b 1,9>[b 2,9]"


def test_halves_sizes_and_the_result():
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source_of(
        r'" %d", printf("%.1f %.1v2hf %d", 1.5h, (half2)(2, 3), get_global_size(0))'
    )
    result = simulate(source, [])
    assert (result.printed, result.faults) == ("1.5 2.0,3.0 1 0", [])


def test_pointers_differ_by_their_distance():
    source = 'kernel void k(global int *a) { printf("%p %p", a, a + 3); }'
    first, second = simulate(source, [np.zeros(4, "i4")]).printed.split()
    assert int(second, 16) - int(first, 16) == 12


@pytest.mark.parametrize(
    ("template", "values", "cure"),
    [
        ("%d", ", 1.5f", "%f"),
        ("%f", ", i", "%d"),
        ("%f", ", (float4)1", "%v4hlf"),
        ("%v2hld", ", (uchar3)1", "%v3hhd"),
        ("%s", ", i", "%d"),
        ("%d", "", None),
        ("%y", ", i", None),
        ("%", "", None),
    ],
)
def test_a_conversion_that_does_not_suit_its_value_is_undefined(template, values, cure):
    result = simulate(source_of(f'"{template}"{values}'), [], 2)
    assert faults_of(result) == [("printf", [0, 1])]
    assert result.printed == template * 2
    if cure:
        assert result.faults[0].facts["cure"] == f"Use {cure}."
        assert not simulate(source_of(f'"{cure}"{values}'), []).faults


def test_output_is_bounded():
    result = simulate(source_of('"%999999999d", i'), [], 16384, 64, limits=Limits(printed_bytes=99))
    assert len(result.printed) == 99
