// Store 0 first, and replace it if there is something to divide by.
kernel void heed_the_warning(global const float *total, global const int *count,
                             global float *out) {
    size_t me = get_global_id(0);
    out[me] = 0;
    if (count[me])
        out[me] = total[me] * (1.0f / count[me]);
}
