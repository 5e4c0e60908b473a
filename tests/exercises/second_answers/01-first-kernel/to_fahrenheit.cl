// The two scales meet at -40, so measure from there.
kernel void to_fahrenheit(global const int *celsius, global float *out) {
    size_t me = get_global_id(0);
    float above = (float)celsius[me] + 40;
    out[me] = above * 9 / 5 - 40;
}
