import clnb

cool = clnb.build("""
kernel void cool(global const float *before, global float *after) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    after[i] = 0.5f * before[i] + 0.2f * (before[max(i - 1, 0)] + before[min(i + 1, last)]);
}""")["cool"]


def queue_the_steps(rod, steps):
    """A new array for each step, and one wait at the end."""
    states = [rod] + [clnb.zeros(rod.shape) for _ in range(steps)]
    q = clnb.queue()
    for step in range(steps):
        with q:
            cool(states[step], states[step + 1])
    q.finish()
    return states[-1]
