// Move both pointers to the start of the group.
kernel void above_the_leader(global const float *a, global float *out, int n) {
    size_t start = get_group_id(0) * get_local_size(0), l = get_local_id(0);
    if (start + l >= n)
        return;
    a += start;
    out += start;
    out[l] = a[l] - *a;
}
