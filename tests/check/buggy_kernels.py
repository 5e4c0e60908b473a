"""Kernels with one bug each. `// here` marks its line and `// other` a race's second line."""

from dataclasses import dataclass

import numpy as np

import clnb


@dataclass
class Bug:
    kind: str
    says: str
    source: str
    launch: object

    def marked(self, mark):
        lines = [n for n, text in enumerate(self.source.split("\n"), 1) if f"// {mark}" in text]
        return lines[0] if lines else None


def floats(n):
    return np.arange(1, n + 1, dtype=np.float32)


def ints(n):
    return np.arange(n, dtype=np.int32)


def pair(n, local_size, items=None):
    """Launch a kernel of two float buffers of n elements."""
    return lambda k: k(floats(n), floats(n), global_size=items or n, local_size=local_size)


def square(n, side, items=None):
    size = (items or n,) * 2
    return lambda k: k(floats(n * n), floats(n * n), n, global_size=size, local_size=(side, side))


def matrices(k):
    k(floats(256), floats(256)[::-1], floats(256), 16, global_size=(16, 16), local_size=(8, 8))


def body(text):
    """A kernel of two float buffers, with its ids as i (global) and l (local)."""
    return (
        "kernel void k(global const float *a, global float *out) {\n"
        "    int i = get_global_id(0), l = get_local_id(0);\n"
        f"    {text.strip()}\n}}"
    )


MATMUL = """
#define T 8
kernel void k(global const float *a, global const float *b, global float *c, int n) {
    local float left[T][T], right[T][T];
    int x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += T) {
        left[y][x] = a[row * n + t + x];  // other
        right[y][x] = b[(t + y) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE); /* filled */
        for (int j = 0; j < T; j++) sum += left[y][j] * right[j][x];  // here
        barrier(CLK_LOCAL_MEM_FENCE); /* used */
    }
    c[row * n + col] = sum;
}"""

OVERRUNS = {
    "no_guard": (
        "work-item 1000 writes out[1000], but out has 1000 elements (and 23 more)",
        body("out[i] = a[i] * 2;  // here"),
        pair(1000, 64, 1024),
    ),
    "no_guard_over_two_lines": (
        "work-item 100 reads a[100], but a has 100 elements (and 27 more)",
        body("float x = a[i];  // here\n out[i] = x * x;"),
        pair(100, 64, 128),
    ),
    "guard_off_by_one": (
        "work-item 100 writes out[100], but out has 100 elements",
        body("if (i <= 100)\n out[i] = 1;  // here"),
        pair(100, 64, 128),
    ),
    "before_the_start": (
        "work-item 0 reads a[-1], before the start of a",
        body("out[i] = a[i] - a[i - 1];  // here"),
        pair(64, 32),
    ),
    "stencil_at_both_ends": (
        "work-item 0 reads a[-1]",
        body("float west = a[i - 1];  // here\n float east = a[i + 1];\n out[i] = west + east;"),
        pair(64, 32),
    ),
    "unsigned_wraps": (
        "work-item 0 reads a[4294967295], but a has 64 elements",
        body("uint u = i;\n out[i] = a[u - 1];  // here"),
        pair(64, 32),
    ),
    "wild_write": (
        "work-item 1 writes out[100000000], but out has 64 elements (and 14 more)",
        body("out[i * 100000000] = 1;  // here"),
        pair(64, 16, 16),
    ),
    "vload_over_the_end": (
        "work-item 2 reads a[8] to a[11], but a has 10 elements",
        body("out[i] = vload4(i, a).x;  // here"),
        pair(10, 3, 3),
    ),
    "rows_past_the_last": (
        "work-item (0, 10) writes out[100], but out has 100 elements",
        """kernel void k(global const float *a, global float *out, int n) {
            int x = get_global_id(0), y = get_global_id(1);
            if (x < n) out[y * n + x] = 0;  // here
        }""",
        square(10, 4, 12),
    ),
    "in_a_helper": (
        "work-item 63 reads out[64], but out has 64 elements",
        "float at(global const float *p, int i) {\n return p[i];  // here\n}\n"
        + body('if (at(a, i) + at(out, i + 1) < 0) printf("below");'),
        pair(64, 32),
    ),
    "in_a_macro": (
        "work-item 32 reads a[64], but a has 64 elements (and 31 more)",
        "#define EVEN(p) p[2 * i]\n" + body("out[i] = EVEN(a);  // here"),
        pair(64, 32),
    ),
    "vector_elements": (
        "work-item 16 writes v[16], but v has 16 elements (and 47 more)",
        "kernel void k(global float4 *v) {\n v[get_global_id(0)] = 0;  // here\n}",
        lambda k: k(floats(64).reshape(16, 4), global_size=64),
    ),
    "bin_from_the_data": (
        "work-item 8 writes bins[8], but bins has 8 elements (and 1 more)",
        """kernel void k(global const int *a, global int *bins) {
            atomic_inc(&bins[a[get_global_id(0)]]);  // here
        }""",
        lambda k: k(ints(10), ints(8), global_size=10),
    ),
    "constant_table": (
        "work-item 3 reads weights[3], but weights has 3 elements",
        "constant float weights[3] = {1, 2, 1};\n" + body("out[i] = weights[i % 4];  // here"),
        pair(4, 4),
    ),
    "local_array_too_small": (
        "work-item 32 writes tile[32], but tile has 32 elements (and 63 more)",
        body("""local float spare[64], tile[32];
            spare[l] = 0;
            tile[l] = a[i];  // here
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = tile[l] + spare[l];"""),
        pair(128, 64),
    ),
    "local_by_global_id": (
        "work-item 32 writes tile[32], but tile has 32 elements",
        body("local float tile[32];\n tile[i] = a[i];  // here\n out[i] = tile[i];"),
        pair(64, 32),
    ),
    "local_argument_too_small": (
        "work-item 16 writes scratch[16], but scratch has 16 elements (and 15 more)",
        """kernel void k(global float *out, local float *scratch) {
            scratch[get_local_id(0)] = 1;  // here
            out[get_global_id(0)] = scratch[get_local_id(0)];
        }""",
        lambda k: k(floats(32), clnb.local(16), global_size=32, local_size=32),
    ),
    "column_spills_into_next_row": (
        "writes tile (5 × 4) at index 4 of a dimension that has 4 elements (and 3 more)",
        """kernel void k(global const float *a, global float *out, int n) {
            local float tile[5][4];
            int x = get_local_id(0), y = get_local_id(1);
            tile[y][x + 1] = a[y * n + x];  // here
            out[y * n + x] = 0;
        }""",
        square(4, 4),
    ),
    "private_loop_too_long": (
        "work-item 0 writes window[4], but window has 4 elements (and 7 more)",
        body("""float window[4];
            for (int j = 0; j <= 4; j++)
                window[j] = a[j];  // here
            out[i] = window[l % 4];"""),
        pair(8, 8),
    ),
    "private_through_a_pointer": (
        "work-item 0 writes pair[2], but pair has 2 elements",
        "void fill(float *p, int n) {\n for (int j = 0; j < n; j++) p[j] = j;  // here\n}\n"
        + body("float pair[2];\n fill(pair, 3);\n out[i] = pair[1];"),
        pair(4, 4),
    ),
    "pixel_outside_the_image": (
        "work-item (0, 6) writes pixel (0, 6) of picture, which is 8 × 6 (and 15 more)",
        """kernel void k(write_only image2d_t picture) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(picture, at, (float4)(1));  // here
        }""",
        lambda k: k(clnb.image(width=8, height=6), global_size=(8, 8)),
    ),
    "pixel_past_the_end_of_its_row": (
        "writes pixel (8, 0) of picture",
        """kernel void k(write_only image2d_t picture) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(picture, at, at.x);  // here
        }""",
        lambda k: k(clnb.image(width=8, height=6), global_size=(9, 2)),
    ),
    "neighbours_read_without_a_sampler": (
        "work-item (0, 0) reads pixel (-1, 0) of from, which is 8 × 6",
        """float4 get(read_only image2d_t p, int2 at) { return read_imagef(p, at); }  // here
        kernel void k(read_only image2d_t from, write_only image2d_t to) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(to, at, get(from, at - (int2)(1, 0)) + get(from, at + (int2)(1, 0)));
        }""",
        lambda k: k(np.ones((6, 8), np.float32), clnb.image(width=8, height=6)),
    ),
    "slice_outside_the_volume": (
        "reads pixel (0, 0, 2) of cube, which is 4 × 3 × 2",
        """kernel void k(read_only image3d_t cube, global float *out) {
            int z = get_global_id(0);
            out[z] = read_imagef(cube, (int4)(0, 0, z, 9)).x;  // here
        }""",
        lambda k: k(clnb.image(np.ones((2, 3, 4), "f"), volume=True), floats(3), global_size=3),
    ),
    "null_pointer": (
        "work-item 0 reads a[0], but a is None",
        body("out[i] = a[i];  // here"),
        lambda k: k(None, floats(4), global_size=4),
    ),
    "misaligned_cast": (
        "reads a at an address that is not a multiple",
        body("float4 v = *(global const float4 *)(a + 1);  // here\n out[i] = v.x;"),
        pair(8, 1, 1),
    ),
}

RACES = {
    "sum_into_one_element": (
        "reads out[0] while work-item",
        body("out[0] += a[i];  // here // other"),
        pair(64, 32),
    ),
    "all_write_one_element": (
        "work-item 0 writes out[0] while work-item 1 writes another value on the same line",
        body("out[0] = a[i];  // here // other"),
        pair(16, 16),
    ),
    "histogram_without_atomics": (
        "bins[0]",
        """kernel void k(global const int *a, global int *bins) {
            int bin = a[get_global_id(0)] % 4;
            bins[bin]++;  // here // other
        }""",
        lambda k: k(ints(64), ints(4), global_size=64, local_size=16),
    ),
    "reverse_in_place": (
        "work-item 63 (group 1) reads out[0] while work-item 0 (group 0) writes it",
        body("out[i] = out[63 - i];  // here // other"),
        pair(64, 32),
    ),
    "running_total_in_one_group": (
        "reads out[0] while work-item 0 writes it",
        body("out[i] = (i ? out[i - 1] : 0) + a[i];  // here // other"),
        pair(8, 8),
    ),
    "barrier_cannot_join_groups": (
        "work-item 32 (group 1) reads out[0] while work-item 0 (group 0) writes it on line 3",
        body("""out[i] = a[i];  // other
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[64 + i] = out[(i + 32) % 64];  // here"""),
        pair(128, 32, 64),
    ),
    "local_id_for_global_id": (
        "work-item 0 (group 0) writes out[0] while work-item 16 (group 1) writes another value",
        body("out[l] = a[i];  // here // other"),
        pair(32, 16),
    ),
    "no_barrier_after_the_load": (
        "work-item 31 reads tile[0] while work-item 0 writes it on line 4",
        body("local float tile[32];\n tile[l] = a[i];  // other\n out[i] = tile[31 - l];  // here"),
        pair(64, 32),
    ),
    "no_barrier_in_the_reduction": (
        "reads part[1] while work-item 1 writes it on the same line",
        body("""local float part[32];
            part[l] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int s = 16; s > 0; s /= 2)
                if (l < s) part[l] += part[l + s];  // here // other
            if (l == 0) out[get_group_id(0)] = part[0];"""),
        pair(64, 32),
    ),
    "scan_in_place": (
        "reads run[1] while work-item 1 writes it",
        body("""local float run[16];
            run[l] = a[i];
            for (int s = 1; s < 16; s *= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (l >= s) run[l] += run[l - s];  // here // other
            }
            out[i] = run[l];"""),
        pair(16, 16),
    ),
    "matmul_without_first_barrier": (
        "reads left[0][0] while work-item (0, 0) writes it on line 8",
        MATMUL.replace("barrier(CLK_LOCAL_MEM_FENCE); /* filled */", ""),
        matrices,
    ),
    "matmul_without_second_barrier": (
        "reads left[0][0] while work-item (0, 0) writes it on line 8",
        MATMUL.replace("barrier(CLK_LOCAL_MEM_FENCE); /* used */", ""),
        matrices,
    ),
    "fence_in_place_of_a_barrier": (
        "reads tile[",
        body("""local float tile[8];
            tile[l] = a[i];  // other
            mem_fence(CLK_LOCAL_MEM_FENCE);
            out[i] = tile[7 - l];  // here"""),
        pair(8, 8),
    ),
    "maximum_without_atomics": (
        "writes out[0]",
        body("if (a[i] > out[0])  // other\n out[0] = a[i];  // here"),
        pair(8, 8),
    ),
    "maximum_used_before_it_is_complete": (
        "reads best[0]",
        """kernel void k(global int *best, global int *where) {
            atomic_max(best, (int)get_global_id(0));  // other
            if (*best == get_global_id(0)) where[get_global_id(0)] = 1;  // here
        }""",
        lambda k: k(ints(1), ints(16), global_size=16, local_size=8),
    ),
    "counter_cleared_by_the_kernel": (
        "atomically updates count[0]",
        """kernel void k(global int *count) {
            if (get_global_id(0) == 0) *count = 0;  // other
            barrier(CLK_GLOBAL_MEM_FENCE);
            atomic_inc(count);  // here
        }""",
        lambda k: k(ints(1), global_size=16, local_size=8),
    ),
    "wrong_fence": (
        "reads out[0] while work-item 0 writes it on line 3",
        body("""out[i] = a[i];  // other
            barrier(CLK_LOCAL_MEM_FENCE);
            out[16 + i] = out[15 - i];  // here"""),
        pair(32, 16, 16),
    ),
    "counter_cleared_too_late": (
        "work-item 1 atomically updates count while work-item 0 writes it on line 4",
        body("""local int count;
            if (l == 0) count = 0;  // other
            atomic_inc(&count);  // here
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = count;"""),
        pair(16, 16),
    ),
    "local_scalar_as_a_temporary": (
        "shared",
        body("local float shared;\n shared = a[i];  // other\n out[i] = shared;  // here"),
        pair(16, 16),
    ),
    "total_read_while_others_add": (
        "reads total[0] while work-item",
        """kernel void k(global int *total, global int *seen) {
            atomic_add(total, 1);  // other
            seen[get_global_id(0)] = *total;  // here
        }""",
        lambda k: k(ints(1), ints(16), global_size=16, local_size=16),
    ),
    "one_array_as_input_and_output": (
        "reads a[0] while work-item 0 writes it",
        body("out[i] = a[15 - i];  // here // other"),
        lambda k: k(*[floats(16)] * 2, global_size=16, local_size=16),
    ),
    "local_argument_in_a_helper": (
        "reads scratch[0] while work-item 0 writes it",
        """void put(local float *p, float x) { p[get_local_id(0)] = x; }  // other
        kernel void k(global float *out, local float *scratch) {
            put(scratch, get_global_id(0));
            out[get_global_id(0)] = scratch[0];  // here
        }""",
        lambda k: k(floats(8), clnb.local(8), global_size=8, local_size=8),
    ),
}

DIVERGENCES = {
    "inside_an_if": (
        "only 8 of the 32 work-items of work-group 0 reach this barrier (and 1 more group)",
        body("if (l < 8)\n barrier(CLK_LOCAL_MEM_FENCE);  // here\n out[i] = a[i];"),
        pair(64, 32),
    ),
    "after_an_early_return": (
        "only 18 of the 32 work-items of work-group 1 reach this barrier",
        body("""local float tile[32];
            if (i >= 50) return;
            tile[l] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);  // here
            out[i] = tile[31 - l];"""),
        pair(50, 32, 64),
    ),
    "one_in_each_branch": (
        "wait at this barrier while others wait at the one on line 5",
        body(
            "if (l % 2)\n barrier(CLK_LOCAL_MEM_FENCE);  // here\n"
            "else barrier(CLK_LOCAL_MEM_FENCE);"
        ),
        pair(8, 8),
    ),
    "inside_the_reduction_guard": (
        "only 16 of the 32 work-items",
        body("""local float part[32];
            part[l] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int s = 16; s > 0; s /= 2)
                if (l < s) {
                    part[l] += part[l + s];
                    barrier(CLK_LOCAL_MEM_FENCE);  // here
                }
            if (l == 0) out[get_group_id(0)] = part[0];"""),
        pair(64, 32),
    ),
    "loop_of_uneven_length": (
        "only 4 of the 16 work-items",
        body("""for (int j = l; j < 20; j += 16) {
                out[j] = a[j];
                barrier(CLK_GLOBAL_MEM_FENCE);  // here
            }"""),
        pair(20, 16, 16),
    ),
    "depends_on_the_data": (
        "only 6 of the 16 work-items",
        "void wait(void) {\n barrier(CLK_LOCAL_MEM_FENCE);  // here\n}\n"
        + body("if (a[i] > 10) wait();"),
        pair(16, 16),
    ),
}

UNSET = {
    "accumulator": (
        "work-item 0 sets out[0] to a value that depends on sum, which has not been set",
        body("float sum;\n for (int j = 0; j < 4; j++) sum += a[j];\n out[i] = sum;  // here"),
        pair(8, 8),
    ),
    "set_in_one_branch": (
        "work-item 0 sets out[0] to a value that depends on y, which has not been set (and 3 more)",
        body("float x, y;\n x = a[i];\n if (x > 4) y = x;\n out[i] = x + y;  // here"),
        pair(8, 8),
    ),
    "in_a_condition": (
        "work-item 0 takes a branch that depends on best",
        body("""float best;
            for (int j = 0; j < 8; j++)
                if (a[j] > best) best = a[j];  // here
            out[i] = best;"""),
        pair(8, 8),
    ),
    "as_an_index": (
        "work-item 0 uses an index that depends on slot",
        body("int slot;\n out[slot] = a[i];  // here"),
        pair(8, 8),
    ),
    "local_bins_not_cleared": (
        "work-item 0 updates bins[0], which has not been set",
        body("""local int bins[8];
            atomic_inc(&bins[l % 4]);  // here
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = bins[l];"""),
        pair(8, 8),
    ),
    "halo_not_loaded": (
        "work-item 7 sets out[7] to a value that depends on an element of tile",
        body("""local float tile[9];
            tile[l] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = tile[l] + tile[l + 1];  // here"""),
        pair(8, 8),
    ),
    "private_array_half_filled": (
        "depends on an element of taps",
        body("""float taps[4], scale[2] = {1, 2};
            for (int j = 0; j < 2; j++) taps[j] = a[j];
            out[i] = taps[l % 4] * scale[l % 2];  // here"""),
        pair(8, 8),
    ),
    "missing_return": (
        "depends on the result of positive",
        "float positive(float x) { if (x > 0) return x; }\n"
        + body("out[i] = positive(a[i] - 4);  // here"),
        pair(8, 8),
    ),
    "passed_to_a_function": (
        "work-item 0 calls fmax with a value that depends on best",
        body("float best;\n best = fmax(best, a[i]);  // here\n out[i] = best;"),
        pair(8, 8),
    ),
    "sum_of_pixels": (
        "depends on sum",
        """kernel void k(read_only image2d_t photo, global float *out) {
            float4 sum;
            for (int y = 0; y < 4; y++) sum += read_imagef(photo, (int2)(get_global_id(0), y));
            out[get_global_id(0)] = sum.x;  // here
        }""",
        lambda k: k(clnb.image(np.ones((4, 4), np.float32)), floats(4), global_size=4),
    ),
    "struct_stored_half_set": (
        "copies p, which has a field that has not been set",
        "typedef struct { float x, y; } Point;\n"
        + body("Point p;\n p.x = a[i];\n ((global Point *)out)[i] = p;  // here"),
        pair(16, 8, 8),
    ),
    "tile_that_is_not_local": (
        "an element of tile that has not been set",
        body("""float tile[8];
            tile[l] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = tile[7 - l];  // here"""),
        pair(8, 8),
    ),
    "tail_of_the_last_group_is_summed": (
        "work-item 8 sets t[0]",
        body("""local float t[8];
            if (i < 12) t[l] = a[i];
            for (int s = 4; s > 0; s /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (l < s) t[l] += t[l + s];  // here
            }
            if (l == 0) out[get_group_id(0)] = t[0];"""),
        pair(12, 8, 16),
    ),
    "struct_field": (
        "depends on p, which has not been set",
        "typedef struct { float x, y; } Point;\n"
        + body("Point p;\n p.x = a[i];\n out[i] = p.x + p.y;  // here"),
        pair(8, 8),
    ),
}

BUGS = {
    name: Bug(kind, *case)
    for kind, cases in {
        "out-of-bounds": OVERRUNS,
        "race": RACES,
        "barrier-divergence": DIVERGENCES,
        "uninitialized": UNSET,
    }.items()
    for name, case in cases.items()
}
