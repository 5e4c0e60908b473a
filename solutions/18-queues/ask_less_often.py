import clnb

walk = clnb.build("""
kernel void walk(global const int *before, global int *after, global int *changes) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    after[i] = min(before[i], 1 + min(before[max(i - 1, 0)], before[min(i + 1, last)]));
    if (after[i] != before[i])
        atomic_inc(changes);
}""")["walk"]


def ask_less_often(start):
    now, spare = start.copy(), start.copy()
    changes = clnb.zeros(1, "int32")
    with clnb.queue():
        while True:
            changes[0] = 0
            for _ in range(4):
                walk(now, spare, changes, global_size=now.size)
                now, spare = spare, now
            if changes[0] == 0:
                return now
