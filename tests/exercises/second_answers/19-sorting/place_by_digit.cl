// One scan counts all four digits, each in its own byte.
kernel void place_by_digit(global const uint *keys, global const int *starts,
                           global uint *out, int shift, int n) {
    local uint seen[64];
    int i = get_global_id(0), l = get_local_id(0);
    uint digit = keys[min(i, n - 1)] / (1u << shift) % 4;
    seen[l] = 1u << 8 * digit;
    for (int gap = 1; gap < 64; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint left = l < gap ? 0 : seen[l - gap];
        barrier(CLK_LOCAL_MEM_FENCE);
        seen[l] += left;
    }
    if (i < n) {
        int start = starts[digit * get_num_groups(0) + get_group_id(0)];
        out[start + (seen[l] >> 8 * digit & 255) - 1] = keys[i];
    }
}
