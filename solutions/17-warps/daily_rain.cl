kernel void daily_rain(global const int *total, global int *out, int n) {
    int i = get_global_id(0), lane = get_sub_group_local_id();
    int mine = i < n ? total[i] : 0;
    int before = sub_group_shuffle_up(mine, 1);
    if (i < n) {
        if (lane == 0)  // its neighbour is in another warp
            before = i > 0 ? total[i - 1] : 0;
        out[i] = mine - before;
    }
}
