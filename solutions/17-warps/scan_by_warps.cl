kernel void scan_by_warps(global const int *a, global int *out, int n) {
    local int totals[4];  // one for each warp
    int i = get_global_id(0);
    int warp = get_sub_group_id(), lane = get_sub_group_local_id();
    int sum = sub_group_scan_inclusive_add(i < n ? a[i] : 0);
    if (lane == 31)
        totals[warp] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int earlier = 0; earlier < warp; earlier++)
        sum += totals[earlier];
    if (i < n)
        out[i] = sum;
}
