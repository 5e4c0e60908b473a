// Each group takes one run of the array, and its work-items go through the run side by side.
kernel void any_launch(global const float *a, global float *out, int n) {
    int groups = get_num_groups(0), share = (n + groups - 1) / groups;
    int start = get_group_id(0) * share, end = min(start + share, n);
    for (int i = start + get_local_id(0); i < end; i += get_local_size(0))
        out[i] = a[i] < 0.0f ? -a[i] : a[i];
}
