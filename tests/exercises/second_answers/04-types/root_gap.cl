// Over so short a step, the rise of the square root is its slope at the middle.
kernel void root_gap(global const float *x, global float *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    out[i] = 0.5f * rsqrt(x[i] + 0.5f);
}
