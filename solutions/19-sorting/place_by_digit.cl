kernel void place_by_digit(global const uint *keys, global const int *starts,
                           global uint *out, int shift, int n) {
    int i = get_global_id(0), l = get_local_id(0);
    int group = get_group_id(0), groups = get_num_groups(0);
    local uint digits[64];
    uint key = i < n ? keys[i] : 0;
    uint digit = (key >> shift) & 3;
    digits[l] = digit;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (i >= n)
        return;
    int place = starts[digit * groups + group];
    for (int j = 0; j < l; j++)
        if (digits[j] == digit)
            place++;
    out[place] = key;
}
