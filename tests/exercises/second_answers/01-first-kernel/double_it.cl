// Add the element to itself.
kernel void double_it(global const float *a, global float *out) {
    size_t me = get_global_id(0);
    out[me] = a[me];
    out[me] += a[me];
}
