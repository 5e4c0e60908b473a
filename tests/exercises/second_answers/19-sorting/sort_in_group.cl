// Blocks go up and down in turn, and each work-item keeps its own element in a variable.
kernel void sort_in_group(global const int *a, global int *out, int n) {
    local int shown[128];
    size_t i = get_global_id(0), l = get_local_id(0);
    int mine = INT_MAX;
    if (i < n)
        mine = a[i];
    for (uint block = 2; block <= get_local_size(0); block <<= 1)
        for (uint bit = block >> 1; bit; bit >>= 1) {
            shown[l] = mine;
            barrier(CLK_LOCAL_MEM_FENCE);
            bool keeps_low = !(l & block) == !(l & bit);
            if (keeps_low == (shown[l ^ bit] < mine))
                mine = shown[l ^ bit];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    if (i < n)
        out[i] = mine;
}
