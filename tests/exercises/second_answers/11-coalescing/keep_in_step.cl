// The branch is on the warp. The first takes the odd elements, and the second the even ones.
kernel void keep_in_step(global const float *a, global float *out) {
    int l = get_local_id(0), pair = get_global_id(0) - l + 2 * (l & 31);
    if (l < 32)
        out[pair + 1] = sqrt(a[pair + 1]);
    else
        out[pair] = sin(a[pair]);
}
