"""Kernels that get one warning, on the line marked "here", and near misses that get none."""

from dataclasses import dataclass, field

import numpy as np

COUNT = 8


@dataclass
class Sample:
    """`cure` has the edits that the warning's advice comes to, and `advice` a part of its words."""

    statements: str
    says: str = ""
    advice: str = ""
    cure: dict = field(default_factory=dict)
    helpers: str = ""
    a: object = tuple(range(COUNT))
    n: int = 3

    @property
    def source(self):
        return (
            f"{self.helpers}\nkernel void k(global const float *a, global float *out,\n"
            "              global int *whole, global uint *bits, global uchar *bytes, int n) {\n"
            f"int i = get_global_id(0);\n{self.statements}\n}}"
        )

    def launch(self, kernel):
        numbers = [np.arange(COUNT).astype(t) for t in (np.float32, np.int32, np.uint32, np.uint8)]
        kernel(np.array(self.a, np.float32), *numbers, self.n, global_size=COUNT, local_size=4)


def with_nan(at, others=1.0):
    return [np.nan if i == at else others for i in range(COUNT)]


SOFTMAX = """float sum = 0, top = -INFINITY;
    for (int j = 0; j < 8; j++) top = fmax(top, a[j]);
    for (int j = 0; j < 8; j++) sum += exp(a[j]); // here
    out[i] = sum / (sum + 1);"""
ATOMIC_FLOAT_ADD = """void add(volatile global float *to, float x) {
    int seen = 0, old;
    do {
        old = seen;
        seen = atomic_cmpxchg((volatile global int *)to, old, as_int(as_float(old) + x));
    } while (seen != old);
}"""

SUSPICIOUS = {
    "nan": {
        "softmax": Sample(
            SOFTMAX,
            "exp(100.0) gives infinity. Because of that, out[0] becomes NaN on line 8",
            "subtract the largest value",
            {"exp(a[j])": "exp(a[j] - top)"},
            a=[100] * COUNT,
        ),
        "root": Sample(
            "out[i] = sqrt(2 - a[i]); // here",
            "work-item 3, sqrt(-1.0) gives NaN",
            "fmax(x, 0.0f)",
            {"2 - a[i]": "fmax(2 - a[i], 0.0f)"},
        ),
        "zero_divisor": Sample(
            "out[i] = 1 / (a[i] - 5); // here", "work-item 5, 1.0 / 0.0", "for 0"
        ),
        "not_the_masked_one": Sample(
            """float s = 1 / (1 + exp(100 + a[i]));
            float t = log(a[i]); // here
            out[i] = s + t;""",
            "log(0.0) gives -infinity",
        ),
        "beside_one_in_the_input": Sample(
            "out[i] = log(a[i] - (i == 6)); // here", "work-item 6", a=with_nan(1)
        ),
        "through_a_helper_and_a_choice": Sample(
            "out[i] = i > 1 ? inverse(a[i] - 4) : 0;",
            "work-item 4",
            helpers="float inverse(float x) { if (x > 9) return 0;\n return 1 / x; } // here",
        ),
        "through_local_memory": Sample(
            """local float part[4];
            part[i % 4] = acos(i == 6 ? 2.0f : 0); // here
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i % 4 == 0) out[i / 4] = part[0] + part[1] + part[2] + part[3];""",
            "work-item 6, acos(2.0) gives NaN. Because of that, out[1]",
        ),
        "through_a_collective": Sample(
            """float sum = work_group_reduce_add(1 / (a[i] - 6)); // here
            if (i % 4 == 0) out[i] = sum;""",
            "work-item 6",
        ),
        "through_a_struct_and_a_vector": Sample(
            """pair p, q;
            p.v = (float2)(1, 2) / (float2)(1, a[i]); // here
            q = p;
            out[i] = q.v.x + q.v.y;""",
            "2.0 / 0.0",
            helpers="typedef struct { float2 v; } pair;",
        ),
        "through_an_atomic": Sample(
            "add(out, log(a[i])); // here", "log(0.0)", helpers=ATOMIC_FLOAT_ADD
        ),
        "a_product_that_grows": Sample(
            "float p = 1;\n for (int j = 0; j < 50; j++) p *= 1e10f; // here\n out[i] = p;",
            "* 1",
            "3.4e+38",
        ),
    },
    "division-by-zero": {
        "quotient": Sample(
            "whole[i] = 12 / (i - n); // here",
            "work-item 3 works out 12 / 0",
            "d != 0 ? x / d : 0",
            {"12 / (i - n)": "i - n != 0 ? 12 / (i - n) : 0"},
        ),
        "remainder": Sample("bits[i] = 7u % bits[i]; // here", "7 % 0"),
    },
    "overflow": {
        "product": Sample(
            "out[i] = n * n; // here",
            "100000 * 100000, but 10000000000 does not fit in an int",
            "(long)",
            {"n * n": "(long)n * n"},
            n=100_000,
        ),
        "cast_too_late": Sample("out[i] = (long)(n * n); // here", "1410065408", n=100_000),
        "factorial": Sample(
            "int f = 1;\n for (int j = 1; j < 20; j++) f *= j; // here\n whole[i] = f + f;",
            "479001600 * 13",
        ),
        "power_with_a_modulus": Sample(
            """int m = 1000000007, p = n;
            for (int j = 0; j < 9; j++) p = p * p % m; // here
            whole[i] = p;""",
            "43046721 * 43046721",
        ),
        "odd_constant": Sample("int side = 100001;\n whole[i] = side * side; // here"),
        "collatz": Sample(
            """int c = 113383;
            for (int j = 0; j < 200; j++) c = c & 1 ? 3 * c + 1 : c / 2; // here
            whole[i] = c;""",
            "3 * 827370449",
        ),
        "middle": Sample("whole[i] = (n + n + i) / 2; // here", "2147483648", n=1 << 30),
        "largest_plus_one": Sample(
            "int far = INT_MAX;\n whole[i] = min(n, far + 1); // here", "2147483647 + 1"
        ),
        "long": Sample("long x = n;\n out[i] = x * x * x; // here", "fit in a long", n=1 << 30),
    },
    "wrap-around": {
        "difference_to_float": Sample(
            "out[i] = bits[i] - 2; // here",
            "0 - 2 in unsigned numbers, which gives 4294967294 and not -2",
            "Make the operands and the result int",
            {"bits[i]": "(int)bits[i]"},
        ),
        "difference_stored": Sample(
            "bits[i] = bits[i] - 1; // here",
            "4294967295",
            "cast the result to uint",
            {"bits[i] - 1": "(uint)(bits[i] - 1)"},
        ),
        "centred_id": Sample(
            "size_t d = get_global_id(0) - 4; // here\n out[i] = d * 0.5f;", "used on line 6"
        ),
        "never_negative": Sample("out[i] = get_global_id(0) - 1 >= 0 ? 1 : 2; // here", "0 - 1"),
        "threshold": Sample("if (bits[i] - 3 > 2) out[i] = 1; // here", "0 - 3"),
        "absolute": Sample("bits[i] = abs(bits[i] - 3); // here", "0 - 3"),
        "clamp": Sample("out[i] = a[min(max(bits[i] - 1, 0u), 7u)]; // here", "0 - 1"),
        "ring": Sample("out[i] = a[(get_global_id(0) - 1) % 7]; // here", "0 - 1"),
        "mixed_comparison": Sample(
            "uint r = n;\n for (int d = -n; d <= r; d++) out[i] += 1; // here",
            "-3 <= 3 is false",
            "(int) in front of the unsigned side",
            {"<= r": "<= (int)r"},
        ),
        "mixed_division": Sample("out[i] = (float)(-n / get_global_size(0)); // here", "turns -3"),
        "product": Sample("uint u = n;\n bits[i] = u * u; // here", "fit in a uint", n=100_000),
        "largest_plus_one": Sample("uint u = UINT_MAX;\n bits[i] = u + 1; // here", "wraps to 0"),
        "bright_pixel": Sample(
            "bytes[i] = bytes[i] + 250; // here",
            "work-item 6 gets 256, which does not fit in a uchar",
            "convert_uchar_sat",
            {"bytes[i] + 250": "convert_uchar_sat(bytes[i] + 250)"},
        ),
        "dark_pixel": Sample("bytes[i] -= 1; // here", "wraps to 255"),
    },
    "integer-division": {
        "constants": Sample(
            "float w = 1 / 2; // here\n out[i] = w;",
            "is 0 and not 0.5",
            '"1.0f / 2"',
            {"1 / 2": "1.0f / 2"},
        ),
        "variables": Sample(
            "out[i] = a[i] + i / n; // here",
            "for work-item 1, 1 / 3 is 0",
            '"(float)i / n"',
            {"i / n": "(float)i / n"},
        ),
        "scaled": Sample("out[i] = i / n * 255; // here", "", "(float)", {"i / n": "(float)i / n"}),
        "celsius": Sample("out[i] = 5 / 9 * (a[i] - 32); // here", "5 / 9"),
        "named_constants": Sample(
            "const int taps = 3;\n out[i] = a[i] * (ONE / taps); // here",
            "1 / 3 is 0",
            helpers="#define ONE 1",
        ),
        "macro": Sample("out[i] = a[i] * HALF; // here", "HALF", helpers="#define HALF (1 / 2)"),
        "program_scope": Sample("out[i] = third;", helpers="constant float third = 1 / 3; // here"),
        "argument": Sample("out[i] = pow(a[i], 1 / 3); // here"),
        "returned": Sample(
            "out[i] = mean(i, n);",
            helpers="float mean(int x, int y) { return (x + y) / 2; } // here",
        ),
        "after_an_accent": Sample("/* é */ out[i] = (float)(i / 2) + i / n; // here", "i / n"),
    },
    "pointer-size": {
        "length": Sample(
            "int count = sizeof(a) / sizeof(a[0]); // here\n out[i] = count;",
            "sizeof(a) is 8",
            "Pass that too",
            {"sizeof(a) / sizeof(a[0])": "n"},
        ),
        "array_parameter": Sample(
            "float t[4] = {0};\n out[i] = size(t);",
            helpers="int size(float t[4]) { return sizeof t; } // here",
        ),
        "bound_of_a_loop": Sample("for (int j = 0; j < sizeof(a); j++) out[i] += 1; // here"),
    },
    "pointer-cast": {
        "atomic_add": Sample(
            "atomic_add((global int *)out, a[i]); // here", "in out[0]", "cmpxchg"
        ),
        "atomic_max": Sample("atomic_max((global int *)out, a[i]); // here"),
        "read": Sample(
            "whole[i] = ((global const int *)a)[i]; // here",
            "a[1], which is 1.0, as the integer 1065353216",
            "Remove the cast",
            {"((global const int *)a)": "a"},
        ),
        "write": Sample("((global int *)out)[i] = i; // here", "integer 1 in out[1]"),
    },
}

INNOCENT = {
    "nan_in_the_input": Sample("out[i] = sqrt(a[i]) * 2;", a=with_nan(2)),
    "infinity_in_the_input": Sample("out[i] = a[i] + 1;", a=[np.inf] * COUNT),
    "infinity_to_start": Sample(
        "float m = INFINITY;\n if (i) m = fmin(m, a[i]);\n out[i] = m * 2;"
    ),
    "nan_on_purpose": Sample("out[i] = i ? nan(0u) : as_float(0x7f800000 + i);"),
    "guarded_nan": Sample("float x = a[i] / a[i];\n out[i] = isnan(x) ? 0 : x;"),
    "guard_that_gives_nan": Sample("float x = 1 / a[i];\n out[i] = a[i] == 0 ? NAN : x;"),
    "nan_replaced_later": Sample("out[i] = log(a[i]);\n if (isinf(out[i])) out[i] = 0;"),
    "masked_beside_one_in_the_input": Sample(
        "out[i] = 1 / (1 + exp(100.0f + i)) + a[i];", a=with_nan(0)
    ),
    "guarded_divisor": Sample("whole[i] = i ? n / i : 0;"),
    "selected_quotient": Sample("int q = n / i;\n whole[i] = select(q, 0, i == 0);"),
    "linear_generator": Sample(
        "uint s = i + 1;\n while (n--) s = s * 1664525u + 1013904223u;\n bits[i] = s;"
    ),
    "signed_generator": Sample("int s = (i + 9) * 1103515245 + 12345;\n whole[i] = s % 100;"),
    "generator_in_a_helper": Sample(
        "uint s = i;\n out[i] = next(&s) / 4294967296.0f;\n bits[i] = next(&s) + next(&s);",
        helpers="uint next(uint *s) { uint m = 747796405u; *s = *s * m + 2891336453u; return *s; }",
    ),
    "xorshift": Sample("uint s = ~i;\n s ^= s << 13;\n s += s << 3;\n bits[i] = s * 9 - n;"),
    "string_hash": Sample(
        "uint h = 7;\n for (int j = 0; j < 20; j++) h = 31 * h + j;\n bits[i] = h;"
    ),
    "counter_generator": Sample("uint s = i;\n while (n--) s += 0x9E3779B9u;\n bits[i] = s;"),
    "spatial_hash": Sample("whole[i] = (i * 738560930) ^ (n * 19349663);"),
    "masked_ring": Sample("out[i] = a[(get_global_id(0) - 1) & 7] + a[(bits[i] - 1) % 8];"),
    "wraps_back": Sample("out[i] = a[(get_global_id(0) - 1 + 7) % 7] + (bits[i] - 1 + 1);"),
    "back_to_int": Sample("int j = get_global_id(0) - 1, m = bits[i] - 4;\n whole[i] = j + m;"),
    "negative_step": Sample("int d = -1;\n uint x = bits[i] + 1;\n bits[i] = x + d;"),
    "range_test": Sample("uint x = bits[i] - 1;\n if (x >= 0 && x < 8) out[i] = a[x];"),
    "signed_range_test": Sample(
        "int j = i - 1;\n if (j < get_global_size(0) && j >= 0) out[i] = 1;"
    ),
    "cast_range_test": Sample("if ((uint)(i - 1) < 8) out[i] = 1;"),
    "count_down": Sample(
        "for (uint j = 3; j-- > 0;) out[i] += 1;\n uint m = 2;\n while (m--) n++;"
    ),
    "carry": Sample("uint x = UINT_MAX, sum = x + bits[i];\n bits[i] = sum < x ? x : sum;"),
    "cast_to_uchar": Sample("bytes[i] = (uchar)(bytes[i] + 250);"),
    "negative_char": Sample("char c = i - 4;\n whole[i] = c;"),
    "cast_quotient": Sample("out[i] = (float)(i / n) + (float)(1 / 2) + convert_float(i / n);"),
    "cast_to_a_vector": Sample("out[i] = ((float2)(i / n)).x;"),
    "exact_quotient": Sample("out[i] = 2 * i / 2 + 0.5f * (8 / 4);"),
    "row_and_column": Sample("float y = i / n, x = i % n;\n out[i] = x + y;"),
    "rounded_down": Sample("out[i] = i / n * n;"),
    "quotient_as_an_index": Sample("int row = i / n;\n out[i] = row + a[i / 2] + a[1 / 2];"),
    "float_quotient": Sample("out[i] = 1.0f / 2 + 1 / 2.0f + (float)i / n;"),
    "not_run": Sample("if (n < 0) out[i] = 1 / 2 + 0.5f * (1 / 2) + sizeof(a);"),
    "unused_helper": Sample("out[i] = 1;", helpers="float half_of(float x) { return 1 / 2 * x; }"),
    "size_of_an_array": Sample("float t[4];\n out[i] = sizeof(t) + sizeof(*a) + sizeof(float *);"),
    "atomic_float_add": Sample("add(out, a[i]);", helpers=ATOMIC_FLOAT_ADD),
    "atomic_max_of_bits": Sample("atomic_max((global int *)out, as_int(a[i]));"),
    "copied_as_integers": Sample("((global int *)out)[i] = ((global const int *)a)[i];"),
    "exponent": Sample("whole[i] = (((global const int *)a)[i] >> 23) - 127;"),
    "inverse_root": Sample(
        "float x = a[i] + 1;\n int b = 0x5f3759df - *(int *)&x / 2;\n out[i] = *(float *)&b;"
    ),
}
