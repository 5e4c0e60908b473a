// No padding: start from last place, and move up for each score that is not higher.
kernel void place_in_heat(global const int *scores, global int *place, int n) {
    local int heat[32];
    int l = get_local_id(0), start = get_group_id(0) * 32;
    int runners = min(32, n - start);
    if (l < runners)
        heat[l] = scores[start + l];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < runners) {
        int rank = runners;
        for (int k = 1; k < runners; k++)
            if (heat[(l + k) % runners] <= heat[l])
                rank--;
        place[start + l] = rank;
    }
}
