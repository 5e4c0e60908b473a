// Keeps the logarithm itself, and goes up the column.
kernel void log_sum_exp(global const float *x, global float *out, int rows, int cols) {
    size_t c = get_global_id(0);
    if (c < cols) {
        float total = x[--rows * cols + c];
        while (rows--) {
            float score = x[rows * cols + c];
            total = max(total, score) + log1p(exp(-fabs(total - score)));
        }
        out[c] = total;
    }
}
