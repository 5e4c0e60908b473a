import clnb

add_light = clnb.build("""
kernel void add_light(global const float *frame, global float *total) {
    int i = get_global_id(0);
    total[i] += pow(frame[i], 2.2f);
}""")["add_light"]


def long_exposure(frames):
    """One queue uploads, one frame ahead of the other, which launches."""
    uploads, kernels = clnb.queue(), clnb.queue()
    total = clnb.zeros(frames.shape[1])
    with uploads:
        ready = clnb.array(frames[0])
    for following in [*frames[1:], None]:
        current = ready
        if following is not None:
            with uploads:
                ready = clnb.array(following)
        with kernels:
            add_light(current, total)
    return total
