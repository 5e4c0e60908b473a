// Small private arrays, and one read or write for each number.
kernel void matmul_blocked(global const float *a, global const float *b, global float *c,
                           int m, int n, int k) {
    int left = 2 * get_global_id(0), top = 2 * get_global_id(1);
    if (left >= n || top >= m)
        return;
    float block[2][2] = {{0.0f}};
    for (int j = 0; j < k; j++) {
        float from_a[2], from_b[2];
        for (int t = 0; t < 2; t++) {
            from_a[t] = a[(top + t) * k + j];
            from_b[t] = b[j * n + left + t];
        }
        for (int t = 0; t < 4; t++)
            block[t / 2][t % 2] += from_a[t / 2] * from_b[t % 2];
    }
    for (int t = 0; t < 4; t++)
        c[(top + t / 2) * n + left + t % 2] = block[t / 2][t % 2];
}
