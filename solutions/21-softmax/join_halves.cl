kernel void join_halves(global const float *top_a, global const float *top_b,
                        global const float *sum_a, global const float *sum_b,
                        global const float *out_a, global const float *out_b,
                        global float *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float top = fmax(top_a[i], top_b[i]);
    float a = sum_a[i] * exp(top_a[i] - top);
    float b = sum_b[i] * exp(top_b[i] - top);
    out[i] = (a * out_a[i] + b * out_b[i]) / (a + b);
}
