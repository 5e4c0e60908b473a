import clnb

walk = clnb.build("""
kernel void walk(global const int *before, global int *after, global int *changes) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    after[i] = min(before[i], 1 + min(before[max(i - 1, 0)], before[min(i + 1, last)]));
    if (after[i] != before[i])
        atomic_inc(changes);
}""")["walk"]


def ask_less_often(start):
    """The count is never reset, and the batches grow."""
    a, b, changes = start.copy(), clnb.zeros(start.shape, "int32"), clnb.zeros(1, "int32")
    q, pairs = clnb.queue(), 1
    before, after = -1, 0
    while after != before:
        with q:
            for _ in range(pairs):
                walk(a, b, changes, global_size=a.shape)
                walk(b, a, changes, global_size=a.shape)
        before, after, pairs = after, changes.get()[0], min(2 * pairs, 4)
    return a
