"""Bugs that are easy for a checker to excuse, or to miss. They are marked as in buggy_kernels."""

import numpy as np
from check.buggy_kernels import Bug, body, floats, ints, pair


def on_best(statements):
    return (
        "kernel void k(global int *best, global int *out) {\n"
        f"int x = get_global_id(0) + 1;\n{statements}\n}}"
    )


def best_of_64(k):
    k(ints(1), ints(65), global_size=64, local_size=32)


RACES = {
    "read_beside_a_maximum_is_stored": (
        "atomically updates best[0]",
        on_best(
            "int seen = *best;  // other\nout[x] = seen;\n"
            "if (x > seen) atomic_max(best, x);  // here"
        ),
        best_of_64,
    ),
    "maximum_only_while_zero": (
        "reads best[0]",
        on_best("if (*best == 0) atomic_max(best, x);  // here // other"),
        best_of_64,
    ),
    "count_by_read_and_maximum": (
        "atomically updates best[0]",
        on_best("int seen = *best;  // other\nif (seen >= 0) atomic_max(best, seen + 1);  // here"),
        best_of_64,
    ),
    "strided_tree_without_a_barrier": (
        "part[",
        body("""local float part[32];
            part[l] = a[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int s = 1; s < 32; s *= 2) {
                int at = 2 * s * l;
                if (at < 32) part[at] += part[at + s];  // here // other
                /* end */
            }
            if (l == 0) out[get_group_id(0)] = part[0];"""),
        pair(64, 32),
    ),
    "sub_group_barrier_for_a_whole_group": (
        "work-item 63 reads tile[0] while work-item 0 writes it",
        body("""local float tile[64];
            tile[l] = a[i];  // other
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = tile[63 - l];  // here"""),
        pair(64, 64),
    ),
    "collective_in_place_of_a_barrier": (
        "reads tile[0]",
        body("""local float tile[8];
            tile[l] = work_group_reduce_add(a[i]);  // other
            int all = work_group_all(1);
            out[i] = all * tile[7 - l];  // here"""),
        pair(8, 8),
    ),
    "race_between_the_first_and_last_groups": (
        "work-item 0 (group 0) writes out[0] while work-item 20000 (group 312)",
        body("if (i == 0 || i == 20000) out[0] = a[i];  // here // other"),
        pair(1 << 16, 64),
    ),
    "loop_of_one_work_item_beside_a_write": (
        "work-item 1 writes out[0] while work-item 0 writes another value",
        body("""if (i == 0) for (int j = 0; j < 8; j++) out[0] = j;  // other
            if (i == 1) out[0] = 0;  // here"""),
        pair(8, 8),
    ),
    "bytes_of_another_work_items_word": (
        "work-item 1 reads words[0] while work-item 0 writes it",
        body("""local int words[8];
            words[l] = l;  // other
            out[i] = ((local char *)words)[l];  // here"""),
        pair(8, 8),
    ),
}

DIVERGENCES = {
    "helper_called_from_both_arms": (
        "through the call on line 4, and others through the call on line 5",
        "void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }  // here\n"
        + body("if (l < 4) wait();\n else wait();"),
        pair(8, 8),
    ),
    "different_passes_of_a_loop": (
        "in one pass of the loop on line 3, and others in another",
        body(
            "for (int j = 0; j < 2; j++)\n if (j == l % 2) barrier(CLK_LOCAL_MEM_FENCE);  // here"
        ),
        pair(8, 8),
    ),
    "sub_group_function_inside_an_if": (
        "only 8 of the 32 work-items of sub-group 1 of work-group 0",
        body("if (l < 40) out[i] = sub_group_reduce_add(a[i]);  // here"),
        pair(64, 64),
    ),
    "copy_with_each_work_items_address": (
        "gives this copy different arguments",
        body("""local float tile[8];
            event_t done = async_work_group_copy(tile, a + l, 8, 0);  // here
            wait_group_events(1, &done);"""),
        pair(16, 8, 8),
    ),
}

UNDEFINED = {
    "write_through_a_cast": (
        "work-item 0 writes a[0], but a is const (and 7 more)",
        body("((global float *)a)[i] = 7;  // here"),
        pair(8, 8),
    ),
    "copy_never_waited_for": (
        "never waits for it",
        body("""local float tile[8];
            async_work_group_copy(tile, a, 8, 0);  // here
            out[i] = tile[l];"""),
        pair(8, 8),
    ),
    "normalized_sampler_with_integers": (
        "reads photo at integer coordinates",
        """constant sampler_t how = CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_NEAREST;
        kernel void k(read_only image2d_t photo, global float *out) {
            out[get_global_id(0)] = read_imagef(photo, how, (int2)(1, 1)).x;  // here
        }""",
        lambda k: k(np.ones((2, 2), np.float32), floats(2), global_size=2),
    ),
}

MORE_BUGS = {
    name: Bug(kind, *case)
    for kind, cases in [
        ("race", RACES),
        ("barrier-divergence", DIVERGENCES),
        ("undefined", UNDEFINED),
    ]
    for name, case in cases.items()
}
