"""A bitonic network on the indices. The index breaks ties, so the order is stable."""

import numpy as np

import clnb

kernels = clnb.build("""
kernel void order_pair(global const uint *street, global const uint *house,
                       global int *order, int mask, int n) {
    int i = get_global_id(0), j = i ^ mask;
    if (i < j && j < n) {
        uint a = order[i], b = order[j];
        if (upsample(street[a] * 4 + house[a], a) > upsample(street[b] * 4 + house[b], b)) {
            order[i] = b;
            order[j] = a;
        }
    }
}
""")


def delivery_order(street, house, n):
    order = clnb.array(np.arange(n, dtype=np.int32))
    for level in range((n - 1).bit_length()):
        for mask in [(2 << level) - 1, *(1 << bit for bit in reversed(range(level)))]:
            kernels["order_pair"](street, house, order, mask, n, global_size=n)
    return order
