// The whole group goes to local memory, and the guard comes after the barrier.
kernel void nobody_leaves(global const float *a, global float *out, int n) {
    local float tile[64];
    int l = get_local_id(0), i = get_group_id(0) * 64 + l;
    if (i < n)
        tile[l] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i >= n)
        return;
    out[i] = tile[l] * (1.0f / tile[0]);
}
