// No padding: neighbours meet first, and a place past the end is never read.
kernel void warmest(global const float *celsius, global float *out, int n) {
    local float best[64];
    int i = get_global_id(0), l = get_local_id(0);
    if (i < n)
        best[l] = celsius[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = 1; gap < 64; gap <<= 1) {
        if (l % (2 * gap) == 0 && i + gap < n && best[l + gap] > best[l])
            best[l] = best[l + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0)
        out[get_group_id(0)] = best[0];
}
