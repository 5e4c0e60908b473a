// Finds b's share from the logarithms of the two sums.
kernel void join_halves(global const float *top_a, global const float *top_b,
                        global const float *sum_a, global const float *sum_b,
                        global const float *out_a, global const float *out_b,
                        global float *out, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        if (sum_a[i] == 0 || sum_b[i] == 0) {
            out[i] = out_a[i] + out_b[i];
        } else {
            float lead = top_b[i] - top_a[i] + log(sum_b[i] / sum_a[i]);
            out[i] = mix(out_a[i], out_b[i], 0.5f + 0.5f * tanh(lead / 2));
        }
    }
}
