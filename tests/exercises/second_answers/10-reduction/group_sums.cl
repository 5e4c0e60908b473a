// A tree with four branches at each step, so three rounds are enough.
kernel void group_sums(global const float *a, global float *sums, int n) {
    local float part[64];
    int i = get_global_id(0), l = get_local_id(0);
    part[l] = 0.0f;
    if (i < n)
        part[l] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = 1; gap < 64; gap *= 4) {
        if (l % (4 * gap) == 0)
            for (int k = 1; k < 4; k++)
                part[l] += part[l + k * gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0)
        sums[i / 64] = part[0];
}
