// Add up each group in a tree, and use one atomic for the group.
kernel void count_above(global const float *a, float limit, global int *count, int n) {
    local int votes[64];
    int i = get_global_id(0), l = get_local_id(0);
    votes[l] = i < n ? isgreater(a[i], limit) : 0;
    for (int gap = 32; gap; gap >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < gap)
            votes[l] += votes[l + gap];
    }
    if (l == 0)
        atomic_add(count, votes[0]);
}
