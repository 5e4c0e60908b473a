// Each work-item loads its own element, and the first one loads both margins.
float or_zero(global const float *a, int j, int n) {
    if (j < 0 || j >= n)
        return 0.0f;
    return a[j];
}

kernel void smooth_five(global const float *a, global float *out, int n) {
    local float tile[2 + 64 + 2];
    int i = get_global_id(0), l = get_local_id(0);
    tile[2 + l] = or_zero(a, i, n);
    if (l == 0)
        for (int k = 0; k < 2; k++) {
            tile[k] = or_zero(a, i - 2 + k, n);
            tile[66 + k] = or_zero(a, i + 64 + k, n);
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        out[i] = 0.2f * (dot(vload4(0, tile + l), (float4)(1.0f)) + tile[l + 4]);
}
