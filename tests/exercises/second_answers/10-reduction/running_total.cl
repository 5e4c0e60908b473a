// Blelloch's scan: add up a tree, and then hand each branch the sum of all that is left of it.
kernel void running_total(global const int *a, global int *out, int n) {
    local int sums[64];
    int i = get_global_id(0), l = get_local_id(0);
    int mine = i < n ? a[i] : 0;
    sums[l] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = 1; gap < 64; gap *= 2) {
        if ((l + 1) % (2 * gap) == 0)
            sums[l] += sums[l - gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0)
        sums[63] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = 32; gap > 0; gap /= 2) {
        if ((l + 1) % (2 * gap) == 0) {
            int left = sums[l - gap];
            sums[l - gap] = sums[l];
            sums[l] += left;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        out[i] = sums[l] + mine;
}
