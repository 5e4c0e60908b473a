"""Each feature of the language gives what PoCL gives, and raises no false alarm."""

import numpy as np
import pytest
from engines import Local, on_pocl, watch

SHARED = """
typedef struct { char tag; float3 at; short cells[2][3]; } Body;
typedef struct __attribute__((packed)) { char tag; int count; } Tight;
typedef union { uint whole; uchar bytes[4]; float real; } Word;
typedef struct { global int *to; int step; } Cursor;
typedef struct { int a; float b; } Pair;
enum { SEVEN = 7 };
constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant int *constant later = primes + 3;
constant Body fixed = {1, (float3)(1, 2, 3), {{1, 2, 3}, {4, 5, 6}}};
constant char text[] = "gr\\xfcn";
inline int twice(int v) { return 2 * v; }
int sign_of(int v) { if (v < 0) return -1; if (v) return 1; return 0; }
void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
Body moved(Body b, float by) { b.at += by; b.cells[1][2]++; return b; }
Pair pair_of(int v) { Pair p; p.a = v; p.b = 0.5f; return p; }
float3 flipped(float3 v) { return v.zyx; }
int first_bit(int v) { for (int b = 0; b < 32; b++) if (v >> b & 1) return b; return -1; }
"""

# Each sets r from x and y, which differ between work-items, and from n, which does not.
CASES = {
    "signed": "r = x / (y | 1) + x % (y | 1) * 3 + (x >> 3) + (x << (y & 7)) + (-x ^ ~y);",
    "unsigned": "uint a = x, b = y | 1; r = a / b + a % b + (a >> 5) + (a < b) + (a >= 7u);",
    "shared": "uint a = -n; r = a / 3 + a % 7 + (a >> 4) + -n / 3 + -n % 3 + (a > 5) + (long)a;",
    "narrow": "char c = x; uchar u = x; short s = x * 999; ushort t = s; r = c + u * 3 + s - t;",
    "long": "ulong h = x; h *= 0x9E3779B97F4A7C15ul; r = (h >> 29) ^ h / 12345 ^ (long)h % 1001;",
    "shift counts": "r = (1 << y) + ((uint)x >> y) + (1L << x);",
    "floats": "float f = x / 4.0f; r = (int)f + (uint)(f * f) + (long)(-f * 8) + (f != y) + !f;",
    "unsigned to float": "r = as_int((float)(uint)x) + as_long((double)(ulong)x);",
    "doubles": "double d = x / 3.0; r = as_long(d) ^ as_int((float)d);",
    "nan": "float f = x & 1 ? NAN : y; r = (f < 0) + 2 * (f != f) + 4 * !(f >= 0) + 8 * (f == y);",
    "bool": "bool b = x & 4, c = !y; r = b + 2 * (b && !c) + 4 * (b || x > y) + (b ? 8 : 16);",
    "short circuit": "int c = 0; r = (x > 0 && c++ == 0) + (y > 0 || (c += 2)) * 2 + c * 4;",
    "switch": "switch (x & 7) { case 0: r = 5; case 1: r += 2; break; case 3 ... 5: r = y; break;"
    " case SEVEN: return; default: r = -1; }",
    "goto": "int j = 0; again: r += j; if (++j < (x & 7)) goto again; if (y > 0) goto end; r *= 3;"
    " end: r++;",
    "into a loop": "int j = 0; if (x & 1) goto in; while (j < 5) { r += 100; in: r += ++j; }",
    "loops": "for (int j = 0; j < (x & 15); j++) { if (j == 2) continue; int m = 0;"
    " do { r += m; if (m == (y & 3)) break; } while (++m < j); }",
    "helpers": "int a = x, b = y; swap(&a, &b); r = twice(a) + sign_of(b) + first_bit(twice(x));",
    "private array": "int a[5] = {1, 2, 3}, z[40] = {0}, m[2][3]; a[(uint)x % 5] += y; z[i] = 1;"
    " for (int j = 0; j < 6; j++) m[j / 3][j % 3] = a[j % 5] + z[j]; r = m[x & 1][(uint)y % 3];",
    "constants": "r = primes[x & 7] * later[y & 3] + fixed.cells[x & 1][2] + fixed.at.y + text[2];",
    "struct": "Body b = fixed, c; b.at.x = x; c = moved(b, y); Body both[2] = {b, c};"
    " r = c.at.x + both[x & 1].cells[1][2] + b.at.z + pair_of(x).a;",
    "packed": "Tight t[3]; for (int j = 0; j < 3; j++) t[j].count = x + j; r = t[i % 3].count;",
    "union": "Word w; w.real = x; w.bytes[y & 3] ^= 0x55; r = w.whole;",
    "vectors": "int4 v = (int4)(x, y, n, 1); v.xy = v.wz; v.z += x; v = v * 3 - v.yzwx / 2;"
    " v[y & 3] = 9; r = v.x + v.s1 * 5 + v.hi.x * 7 + v[x & 3];",
    "vector choice": "float4 v = (float4)(x, y, 0, -1); int4 m = v > 0 && v < 50; v = m ? v : -v;"
    " r = v.x + v.y * 3 + m.x + (!m).w;",
    "three": "float3 v = (float3)(x, y, n), w[2]; v.z++; w[1] = flipped(v); r = w[1].x * w[1].z;",
    "wide": "uchar16 v = (uchar16)((uchar)x) + (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,"
    " 13, 14, 250); v /= (uchar)3; r = as_long2(v).y + v.odd.s7 + as_uchar4(y).z;"
    " r += as_long((int2)n);",
    "pointers": "global const int *p = x & 1 ? in : in + 64, *q = y & 1 ? p + 3 : 0;"
    " r = p[i] + (q ? *q + (q - in) : 5) + (p < in + 3) + (q == 0);",
    "two arrays": "int a[2] = {x, 1}, b[2] = {y, 2}, *p = x & 2 ? a : b; p[1] += 5; r = *p + a[1];",
    "stored pointer": "Cursor c[2] = {{in, 1}, {in + 5, 2}}; r = c[x & 1].to[c[y & 1].step];",
    "pointer as integer": "r = *(global int *)((ulong)in + 4 * i) + ((global uchar *)in)[i];",
    "local": "local int tile[4][8]; local int one; tile[l / 8][l % 8] = x; extra[l] = y;"
    " if (l == 3) one = x; barrier(CLK_LOCAL_MEM_FENCE);"
    " r = tile[l % 4][l / 4] + extra[31 - l] + one;",
    "local vectors": "local int4 v[8]; if (l % 4 == 0) v[l / 4].xw = (int2)(x, y);"
    " if (l % 4 == 1) v[l / 4].y = x; barrier(CLK_LOCAL_MEM_FENCE); r = v[l % 8].w - v[l % 8].y;",
    "by value": "pair.a += x; r = pair.a * pair.b + corner.y;",
    "ids": "r = get_global_id(x & 3) + 100 * get_local_size(y & 1) + 10000 * get_group_id(0)"
    " + get_num_groups(0) * get_work_dim() + get_global_size(1);",
    "two results": "float whole; int e; r = 8 * fract(x / 8.0f, &whole) + whole;"
    " frexp(x + .5f, &e); r += e;",
    "clang's own": "r = __builtin_popcount(x) + __builtin_clz(x | 1) + __builtin_bswap32(y)"
    " + __builtin_expect(x, 0) + __builtin_isnan(y & 1 ? NAN : x) + (int)__builtin_fabsf(y);"
    " r += __builtin_rotateleft32(x, y & 31); r += 3L * __builtin_rotateright32(x, y & 31);",
    "copy": "event_t e = async_work_group_copy(extra, in + 40 * get_group_id(0), 40, 0);"
    " async_work_group_strided_copy(extra + 40, in, 10, 3, e); wait_group_events(1, &e);"
    " r = extra[l + 18];",
}

# One program for all, because PoCL takes a while over each.
SOURCE = SHARED + "\n".join(
    f"""kernel void case{number}(global int *in, global long *out, local int *extra, int n,
                                 Pair pair, float2 corner) {{
    int i = get_global_id(0) % 40, l = get_local_id(0), x = in[get_global_id(0)], y = in[i + 64];
    long r = 0;
    {body}
    out[get_global_id(0)] = r;
}}"""
    for number, body in enumerate(CASES.values())
)


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_pocl(name):
    data = np.random.default_rng(1).integers(-100, 100, 128, dtype=np.int32)
    pair = np.array((3, 1.5), "i4,f4").tobytes()
    rest = Local(256), np.int32(11), pair, np.float32([1, 2]).tobytes()
    launch = {"size": 64, "local": 32, "kernel": f"case{list(CASES).index(name)}"}
    ours, theirs = np.zeros((2, 64), np.int64)
    seen = watch(SOURCE, data, ours, *rest, **launch)
    on_pocl(SOURCE, data, theirs, *rest, **launch)
    assert (seen.result.stopped, seen.result.faults, seen.unsets) == (None, [], [])
    np.testing.assert_array_equal(ours, theirs)
