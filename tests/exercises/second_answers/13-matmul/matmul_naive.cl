// Two pointers walk backwards, with a fused multiply and add.
kernel void matmul_naive(global const float *a, global const float *b, global float *c,
                         int m, int n, int k) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row < m && column < n) {
        global const float *across = a + (row + 1) * k, *down = b + column;
        float sum = 0.0f;
        for (int left = k; left--;)
            sum = fma(*--across, down[left * n], sum);
        c[column + n * row] = sum;
    }
}
