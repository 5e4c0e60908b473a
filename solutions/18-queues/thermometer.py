import clnb

cool = clnb.build("""
kernel void cool(global const float *before, global float *after) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    after[i] = 0.5f * before[i] + 0.2f * (before[max(i - 1, 0)] + before[min(i + 1, last)]);
}""")["cool"]


def thermometer(rod, steps, place):
    now, spare = rod.copy(), rod.copy()
    readings = clnb.zeros(steps)
    with clnb.queue():
        for step in range(steps):
            cool(now, spare)
            now, spare = spare, now
            readings[step : step + 1] = now[place : place + 1]
    return readings
