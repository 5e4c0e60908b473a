// A small x loses few digits. For a large one, the rise is the slope at the middle of the step.
kernel void root_gap(global const float *x, global float *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float v = x[i];
    out[i] = v < 50.0f ? sqrt(v + 1.0f) - sqrt(v) : 0.5f * rsqrt(v + 0.5f);
}
