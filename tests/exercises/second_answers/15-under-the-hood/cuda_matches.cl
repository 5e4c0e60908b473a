// Each work-item leaves a flag, and the last of the group adds them up.
kernel void cuda_matches(global const int *a, global const int *b, global int *total,
                         int n) {
    local uchar same[64];
    int i = get_global_id(0), l = get_local_id(0);
    same[l] = i < n && !(a[i] ^ b[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 63) {
        int found = 0;
        for (int k = 0; k < 64; k++)
            found += same[k];
        atomic_add(&total[0], found);
    }
}
