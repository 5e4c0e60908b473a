// No massless bodies: the last tile is short, and the loop over it stops early.
kernel void gravity_tiled(global const float4 *bodies, global float4 *pull, int n) {
    local float4 tile[16];
    int i = get_global_id(0), l = get_local_id(0);
    float4 me = bodies[min(i, n - 1)], sum = 0.0f;
    for (int left = n; left > 0; left -= 16) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < left)
            tile[l] = bodies[n - left + l];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < min(left, 16); j++) {
            float4 d = (float4)(tile[j].xyz - me.xyz, 0.0f);
            float squared = dot(d, d) + 0.25f;
            sum += d * tile[j].w / (squared * sqrt(squared));
        }
    }
    if (i < n)
        pull[i] = sum;
}
