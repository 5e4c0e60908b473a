import clnb

add_light = clnb.build("""
kernel void add_light(global const float *frame, global float *total) {
    int i = get_global_id(0);
    total[i] += pow(frame[i], 2.2f);
}""")["add_light"]


def long_exposure(frames):
    total = clnb.zeros(frames.shape[1])
    queues = [clnb.queue(), clnb.queue()]
    on_device = [total.copy() for _ in queues]
    for number, frame in enumerate(frames):
        turn = number % 2
        with queues[turn]:
            on_device[turn][:] = frame
            add_light(on_device[turn], total)
    return total
