// Two pairs of tiles take turns, so one barrier for each step is enough. Nothing is padded.
kernel void matmul_tiled(global const float *a, global const float *b, global float *c,
                         int m, int n, int k) {
    local float rows[2][64], columns[2][64];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    bool inside = row < m && column < n;
    float sum = 0.0f;
    for (int step = 0; 8 * step < k; step++) {
        int turn = step & 1, depth = min(8, k - 8 * step);
        if (row < m && x < depth)
            rows[turn][8 * y + x] = a[row * k + 8 * step + x];
        if (column < n && y < depth)
            columns[turn][8 * x + y] = b[(8 * step + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; inside && j < depth; j++)
            sum = mad(rows[turn][8 * y + j], columns[turn][8 * x + j], sum);
    }
    if (inside)
        c[row * n + column] = sum;
}
