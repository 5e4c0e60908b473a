kernel void log_sum_exp(global const float *x, global float *out, int rows, int cols) {
    int c = get_global_id(0);
    if (c >= cols)
        return;
    float top = -INFINITY, sum = 0.0f;
    for (int r = 0; r < rows; r++) {
        float score = x[r * cols + c];
        float new_top = fmax(top, score);
        sum = sum * exp(top - new_top) + exp(score - new_top);
        top = new_top;
    }
    out[c] = top + log(sum);
}
