import clnb

cool = clnb.build("""
kernel void cool(global const float *before, global float *after) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    after[i] = 0.5f * before[i] + 0.2f * (before[max(i - 1, 0)] + before[min(i + 1, last)]);
}""")["cool"]


note = clnb.build("""
kernel void note(global const float *rod, int place, global float *readings, int step) {
    readings[step] = rod[place];
}""")["note"]


def thermometer(rod, steps, place):
    """A kernel of one work-item takes each reading."""
    pair, readings = [rod.copy(), clnb.zeros(rod.shape)], clnb.zeros(steps)
    with clnb.queue():
        for step in range(steps):
            cool(pair[step % 2], pair[1 - step % 2])
            note(pair[1 - step % 2], place, readings, step, global_size=1)
    return readings
