import numpy as np

import clnb

# The kernels, plan and moved are the lesson's. In the notebook you need only the last function.
kernels = clnb.build("""
kernel void mark_zeros(global const uint *keys, global int *marks, int bit) {
    int i = get_global_id(0);
    marks[i] = ((keys[i] >> bit) & 1) == 0;
}

kernel void scan_round(global const int *before, global int *after, int gap) {
    int i = get_global_id(0);
    after[i] = before[i] + (i >= gap ? before[i - gap] : 0);
}

kernel void split(global const uint *values, global const int *marks,
                  global const int *totals, global uint *out) {
    int i = get_global_id(0);
    int all_marked = totals[get_global_size(0) - 1];
    int place = marks[i] ? totals[i] - 1 : all_marked + i - totals[i];
    out[place] = values[i];
}
""")


def plan(keys, bit):
    marks = clnb.zeros(keys.size, np.int32)
    kernels["mark_zeros"](keys, marks, bit)
    totals, gap = marks, 1
    while gap < keys.size:
        after = clnb.zeros(keys.size, np.int32)
        kernels["scan_round"](totals, after, gap)
        totals, gap = after, 2 * gap
    return marks, totals


def moved(values, marks, totals):
    out = clnb.zeros(values.size, np.uint32)
    kernels["split"](values, marks, totals, out)
    return out


def delivery_order(street, house, n):
    order = clnb.array(np.arange(n, dtype=np.uint32))
    for bit in range(2):
        marks, totals = plan(house, bit)
        order = moved(order, marks, totals)
        street = moved(street, marks, totals)
        house = moved(house, marks, totals)
    for bit in range(2):
        marks, totals = plan(street, bit)
        order = moved(order, marks, totals)
        street = moved(street, marks, totals)
    return order
