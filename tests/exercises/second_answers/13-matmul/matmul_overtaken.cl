// Load into registers first, and wait just before the tiles are overwritten.
kernel void matmul_overtaken(global const float *a, global const float *b, global float *c,
                             int n, int k) {
    local float rows[64], columns[64];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float8 sums = 0.0f;
    for (int start = 0; start < k; start += 8) {
        float from_a = a[row * k + start + x], from_b = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        rows[8 * y + x] = from_a;
        columns[8 * x + y] = from_b;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums += vload8(y, rows) * vload8(x, columns);
    }
    c[row * n + column] = dot(sums.lo + sums.hi, (float4)(1.0f));
}
