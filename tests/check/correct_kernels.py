"""Kernels with no bug, many of them in styles that mislead a checker. Each is (source, launch)."""

import numpy as np
from check.buggy_kernels import MATMUL, body, floats, ints, matrices, pair, square

import clnb


def counting(n, bins, local_size):
    return lambda k: k(ints(n), ints(bins) * 0, global_size=n, local_size=local_size)


def pictures(k):
    photo = np.linspace(0, 1, 8 * 6 * 4, dtype=np.float32).reshape(6, 8, 4)
    k(clnb.image(photo), clnb.image(width=8, height=6), global_size=(8, 6), local_size=(8, 6))


CORRECT = {
    "add": (body("out[i] = a[i] + 1;"), pair(64, 32)),
    "update_in_place": (body("out[i] = out[i] * 2 + a[i];"), pair(64, 32)),
    "guard": (body("if (i < 100) out[i] = a[i];"), pair(100, 64, 128)),
    "early_return": (body("if (i >= 100) return;\n out[i] = a[i];"), pair(100, 64, 128)),
    "whole_group_returns": (
        body("if (get_group_id(0) == 1) return;\n barrier(CLK_LOCAL_MEM_FENCE);\n out[i] = 1;"),
        pair(64, 32),
    ),
    "return_after_the_last_barrier": (
        body("""local float tile[32];
            tile[l] = i < 50 ? a[i] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i >= 50) return;
            out[i] = tile[31 - l];"""),
        pair(50, 32, 64),
    ),
    "grid_stride": (
        body("for (int j = i; j < 100; j += get_global_size(0)) out[j] = a[j];"),
        pair(100, 8, 16),
    ),
    "clamped_stencil": (body("out[i] = a[max(i - 1, 0)] + a[min(i + 1, 63)];"), pair(64, 32)),
    "offset": (
        body("out[i - 32] = a[i - get_global_offset(0)];"),
        lambda k: k(floats(32), floats(32), global_size=32, local_size=8, global_offset=32),
    ),
    "one_array_twice": (
        body("out[i] = a[i] * 2;"),
        lambda k: k(*[floats(16)] * 2, global_size=16),
    ),
    "same_value_from_all": (body("if (a[i] > 3) out[0] = 1;"), pair(64, 16)),
    "same_value_in_local": (
        body(
            "local float scale;\n scale = a[0];\n barrier(CLK_LOCAL_MEM_FENCE);\n out[i] = scale;"
        ),
        pair(32, 16),
    ),
    "tree_reduction": (
        body("""local float part[32];
            part[l] = a[i];
            for (int s = 16; s > 0; s /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (l < s) part[l] += part[l + s];
            }
            if (l == 0) out[get_group_id(0)] = part[0];"""),
        pair(128, 32),
    ),
    "interleaved_reduction": (
        """kernel void k(global const float *a, global float *out, local float *part) {
            int l = get_local_id(0);
            part[l] = a[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int s = 1; s < get_local_size(0); s *= 2) {
                if (l % (2 * s) == 0) part[l] = fmax(part[l], part[l + s]);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            if (l == 0) out[get_group_id(0)] = part[0];
        }""",
        lambda k: k(floats(64), floats(4), clnb.local(16), global_size=64, local_size=16),
    ),
    "reduction_in_global_memory": (
        body("""for (int s = 8; s > 0; s /= 2) {
                if (l < s) out[i] += out[i + s];
                barrier(CLK_GLOBAL_MEM_FENCE);
            }"""),
        pair(64, 16),
    ),
    "scan_with_two_barriers": (
        body("""local float run[16];
            run[l] = a[i];
            for (int s = 1; s < 16; s *= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                float before;
                if (l >= s) before = run[l - s];
                barrier(CLK_LOCAL_MEM_FENCE);
                if (l >= s) run[l] += before;
            }
            out[i] = run[l];"""),
        pair(32, 16),
    ),
    "scan_with_swapped_buffers": (
        body("""local float one[16], two[16];
            local float *from = one, *to = two;
            from[l] = a[i];
            for (int s = 1; s < 16; s *= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                to[l] = from[l] + (l >= s ? from[l - s] : 0);
                local float *spare = from; from = to; to = spare;
            }
            out[i] = from[l];"""),
        pair(32, 16),
    ),
    "scan_up_then_down": (
        body("""local float t[16];
            t[l] = a[i];
            for (int s = 1; s < 16; s *= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if ((l + 1) % (2 * s) == 0) t[l] += t[l - s];
            }
            if (l == 15) t[l] = 0;
            for (int s = 8; s > 0; s /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if ((l + 1) % (2 * s) == 0) { float x = t[l - s]; t[l - s] = t[l]; t[l] += x; }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = t[l];"""),
        pair(32, 16),
    ),
    "odd_even_sort": (
        body("""local float t[16];
            t[l] = -a[i];
            for (int pass = 0; pass < 16; pass++) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (l % 2 == pass % 2 && l < 15 && t[l] > t[l + 1]) {
                    float x = t[l]; t[l] = t[l + 1]; t[l + 1] = x;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = t[l];"""),
        pair(16, 16),
    ),
    "tiled_matmul": (MATMUL, matrices),
    "padded_transpose": (
        """kernel void k(global const float *a, global float *out, int n) {
            local float tile[8][9];
            int x = get_local_id(0), y = get_local_id(1);
            int left = get_group_id(0) * 8, top = get_group_id(1) * 8;
            tile[y][x] = a[(top + y) * n + left + x];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[(left + y) * n + top + x] = tile[x][y];
        }""",
        square(16, 8),
    ),
    "stencil_with_a_halo": (
        body("""local float tile[18];
            tile[l + 1] = a[i];
            if (l == 0) tile[0] = i ? a[i - 1] : 0;
            if (l == 15) tile[17] = i < 63 ? a[i + 1] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = tile[l] + tile[l + 1] + tile[l + 2];"""),
        pair(64, 16),
    ),
    "async_copy": (
        body("""local float tile[16];
            event_t done = async_work_group_copy(tile, a + i - l, 16, 0);
            wait_group_events(1, &done);
            out[i] = tile[15 - l];"""),
        pair(32, 16),
    ),
    "global_histogram": (
        """kernel void k(global const int *a, global int *bins) {
            atomic_inc(&bins[a[get_global_id(0)] % 4]);
        }""",
        counting(64, 4, 16),
    ),
    "local_histogram": (
        """kernel void k(global const int *a, global int *bins) {
            local int mine[4];
            int l = get_local_id(0);
            if (l < 4) mine[l] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_inc(&mine[a[get_global_id(0)] % 4]);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l < 4) atomic_add(&bins[l], mine[l]);
        }""",
        counting(64, 4, 16),
    ),
    "compaction": (
        """kernel void k(global const int *a, global int *kept) {
            int x = a[get_global_id(0)];
            if (x % 3 == 0) kept[1 + atomic_inc(kept)] = x;
        }""",
        counting(64, 32, 16),
    ),
    "float_add_with_unions": (
        """void add(volatile global float *total, float x) {
            union { uint bits; float value; } seen, wanted;
            do {
                seen.value = *total;
                wanted.value = seen.value + x;
            } while (atomic_cmpxchg((volatile global uint *)total, seen.bits, wanted.bits)
                     != seen.bits);
        }\n"""
        + body("add(out, a[i]);"),
        pair(64, 16),
    ),
    "float_add_that_reads_once": (
        body("""volatile global int *total = (volatile global int *)out;
            int guess, seen = *total;
            do {
                guess = seen;
                seen = atomic_cmpxchg(total, guess, as_int(as_float(guess) + a[i]));
            } while (seen != guess);"""),
        pair(64, 16),
    ),
    "float_max_in_local_memory": (
        body("""local float best;
            if (l == 0) best = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (float seen = best; seen < a[i]; seen = best)
                atomic_cmpxchg((volatile local int *)&best, as_int(seen), as_int(a[i]));
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = best;"""),
        pair(32, 16),
    ),
    "image_blur": (
        """constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void k(read_only image2d_t photo, write_only image2d_t blurred) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = 0;
            for (int d = -2; d <= 2; d++) sum += read_imagef(photo, edge, at + (int2)(d, d));
            if (at.x < get_image_width(blurred)) write_imagef(blurred, at, sum / 5);
        }""",
        pictures,
    ),
    "image_with_a_sampler_argument": (
        """kernel void k(read_only image2d_t photo, sampler_t how, global float *out) {
            int i = get_global_id(0);
            out[i] = read_imagef(photo, how, (float2)(i / 4.0f - 0.5f, 0.5f)).x;
        }""",
        lambda k: k(
            clnb.image(np.ones((4, 4), np.float32)),
            clnb.sampler(normalized=True, addressing="repeat", filter="linear"),
            floats(8),
            global_size=8,
        ),
    ),
    "volume": (
        """kernel void k(read_only image3d_t v, global float *out) {
            out[get_global_id(0)] = read_imagef(v, (int4)(1, 2, get_global_id(0), 0)).x;
        }""",
        lambda k: k(
            clnb.image(np.ones((4, 3, 2), np.float32), volume=True), floats(4), global_size=4
        ),
    ),
    "vload_and_vstore": (body("vstore4(vload4(i, a).wzyx, i, out);"), pair(64, 8, 16)),
    "float3": (
        body("""float3 v = vload3(i, a), w;
            w.x = 1; w.y = 2; w.z = 3;
            vstore3(normalize(cross(v, w + 1)) * dot(v, w), i, out);"""),
        pair(48, 8, 16),
    ),
    "float3_in_local_memory": (
        body("""local float3 at[8];
            float3 p;
            p.x = a[i]; p.y = 1; p.z = 2;
            at[l] = p;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = length(at[7 - l] - p);"""),
        pair(8, 8),
    ),
    "vector_set_lane_by_lane": (
        body("float4 v;\n v.xy = (float2)(a[i], 1);\n v.zw = v.yx;\n vstore4(v, i, out);"),
        pair(32, 8, 8),
    ),
    "struct_with_padding": (
        "typedef struct { char tag; float x; } Item;\n"
        + body("""local Item items[8];
            Item mine;
            mine.tag = 1; mine.x = a[i];
            items[l] = mine;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = items[7 - l].x;"""),
        pair(8, 8),
    ),
    "struct_returned": (
        "typedef struct { float x; char tag; float3 n; } Hit;\n"
        "Hit cast(float x) { Hit h; h.x = x; h.tag = x > 2; h.n = (float3)(x); return h; }\n"
        + body("Hit h = cast(a[i]);\n out[i] = h.tag ? h.x : h.n.y;"),
        pair(8, 8),
    ),
    "private_and_constant_tables": (
        "constant float weights[3] = {1, 2, 1};\n"
        + body("""float zeros[8] = {0}, some[3] = {4, 5, 6};
            switch (l % 3) { case 0: zeros[l] = 1; break; case 1: some[0] = 2; break; }
            out[i] = weights[l % 3] * some[l % 3] + zeros[7 - l];"""),
        pair(8, 8),
    ),
    "fract_modf_and_sincos": (
        body("""float whole, c;
            float2 both;
            float part = fract(a[i] / 3, &whole) + modf((float2)(a[i], 1.5f), &both).y;
            out[i] = part + sincos(whole, &c) + c + both.x;"""),
        pair(8, 8),
    ),
    "frexp": (body("int e;\n out[i] = frexp(a[i], &e);\n out[i] += e;"), pair(8, 8)),
    "pixels_through_local_memory": (
        """kernel void k(read_only image2d_t photo, write_only image2d_t mirrored) {
            local float4 row[6][8];
            int x = get_global_id(0), y = get_global_id(1);
            float4 pixel;
            if (x < get_image_width(photo)) pixel = read_imagef(photo, (int2)(x, y));
            row[y][x] = pixel;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (row[y][7 - x].x >= 0) write_imagef(mirrored, (int2)(x, y), row[y][7 - x]);
        }""",
        pictures,
    ),
    "escape_time": (
        body("""float2 z = 0, c = (float2)(a[i] / 16 - 1, 0.3f);
            int n = 0;
            while (n < 30 && dot(z, z) < 4) {
                z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
                n++;
            }
            out[i] = select(-mix(0.0f, 1.0f, n / 30.0f), 0.0f, n == 30);"""),
        pair(32, 16),
    ),
    "half_storage_and_printf": (
        body("""vstore_half(a[i], i, (global half *)out);
            if (i == 0) printf("%f\\n", vload_half(i, (global half *)out));"""),
        pair(8, 8),
    ),
    "image_calls_nested_and_with_braces": (
        """kernel void k(read_only image2d_t a, write_only image2d_t out) {
            int x = get_global_id(0), y = get_global_id(1);
            float4 c = read_imagef(a, (int2){x, y});
            float4 d = read_imagef(a, convert_int2(read_imagef(a, (int2)(x, y)).xy));
            if (x % 2) write_imagef(out, (int2){x, y}, (float4){c.x, c.y, d.z, 1});
            else write_imagef(out, (int2)(x, y), read_imagef(a, (int2)(7 - x, y)));
        }""",
        pictures,
    ),
    "unset_tail_that_nobody_reads": (
        body("""local float t[32];
            if (i < 50) t[l] = a[i];
            for (int s = 1; s < 32; s *= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                float before = l >= s ? t[l - s] : 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                t[l] += before;
            }
            if (i < 50) out[i] = t[l];"""),
        pair(50, 32, 64),
    ),
    "unset_tail_through_a_function": (
        body("""local float t[8];
            if (i < 6) t[l] = a[i];
            float root = sqrt(t[l]);
            if (i < 6) out[i] = root;"""),
        pair(6, 8, 8),
    ),
    "exchange_within_a_sub_group": (
        body("""local float t[64];
            t[l] = a[i];
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = t[l ^ 31];"""),
        pair(128, 64),
    ),
    "neighbours_share_a_vector": (
        body(
            """global float2 *v = (global float2 *)out + i / 2;
            if (i % 2) v->x += 1; else v->y += 1;"""
        ),
        pair(8, 8),
    ),
    "look_before_atomic_max": (
        "kernel void k(global const int *a, global int *best) {\n"
        "    if (a[get_global_id(0)] > *best) atomic_max(best, a[get_global_id(0)]);\n}",
        counting(64, 1, 32),
    ),
    "strided_async_copy": (
        body("""local float t[16];
            event_t done = async_work_group_strided_copy(t, a, 16, 2, 0);
            wait_group_events(1, &done);
            out[i] = t[l / 2];"""),
        pair(32, 32),
    ),
    "struct_padded_after_a_vector": (
        "typedef struct { float4 at; float mass; } Body;\n"
        + body("Body b;\n b.at = a[i];\n b.mass = 1;\n ((global Body *)out)[i] = b;"),
        pair(64, 8, 8),
    ),
    "struct_with_a_spare_field_in_local_memory": (
        "typedef struct { float value; int spare; } Item;\n"
        + body("""local Item items[8];
            Item mine;
            mine.value = a[i];
            items[l] = mine;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = items[7 - l].value;"""),
        pair(8, 8),
    ),
    "result_set_only_on_a_hit": (
        "bool hit(float x, float *t) { if (x < 4) return false; *t = x; return true; }\n"
        + body("float t;\n if (hit(a[i], &t)) out[i] = t;"),
        pair(8, 8),
    ),
}
