// No local atomics: one work-item for each face looks through the group's rolls.
kernel void roll_call(global const int *rolls, global int *counts, int n) {
    local int seen[64];
    int i = get_global_id(0), face = get_local_id(0);
    seen[face] = i < n ? rolls[i] : -1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (face >= 12)
        return;
    int times = 0;
    for (int k = 0; k < 64; k++)
        times += seen[k] == face;
    if (times)
        atomic_add(counts + face, times);
}
