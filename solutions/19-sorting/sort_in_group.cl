void compare_exchange(local int *part, int l, int mask) {
    int partner = l ^ mask;
    if (l < partner) {
        int left = part[l], right = part[partner];
        part[l] = min(left, right);
        part[partner] = max(left, right);
    }
}

kernel void sort_in_group(global const int *a, global int *out, int n) {
    local int part[128];
    int i = get_global_id(0), l = get_local_id(0);
    part[l] = i < n ? a[i] : INT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int size = 2; size <= 128; size *= 2) {
        compare_exchange(part, l, size - 1);  // the mirror
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int gap = size / 4; gap > 0; gap /= 2) {
            compare_exchange(part, l, gap);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }

    if (i < n)
        out[i] = part[l];
}
