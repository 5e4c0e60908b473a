// Shuffles by hand, and a second warp sum for the totals of the earlier warps.
kernel void scan_by_warps(global const int *a, global int *out, int n) {
    local int totals[4];
    int i = get_global_id(0), warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    int sum = 0;
    if (i < n)
        sum = a[i];
    for (int gap = 1; gap <= 16; gap <<= 1) {
        int left = sub_group_shuffle_up(sum, gap);
        if (lane >= gap)
            sum += left;
    }
    int whole = sub_group_broadcast(sum, 31);
    if (lane == 0)
        totals[warp] = whole;
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = sub_group_reduce_add(lane < warp ? totals[lane] : 0);
    if (i < n)
        out[i] = before + sum;
}
