// The prices stay where they are, and only indices move. Neighbours meet first, so on a tie the
// left one is the earlier.
kernel void cheapest(global const int *prices, global int *where, int n) {
    local int price[64], winner[64];
    int i = get_global_id(0), l = get_local_id(0);
    if (i < n)
        price[l] = prices[i];
    winner[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = 1; gap < 64; gap *= 2) {
        if (l % (2 * gap) == 0 && i + gap < n)
            winner[l] = price[winner[l + gap]] < price[winner[l]] ? winner[l + gap] : winner[l];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0)
        where[get_group_id(0)] = i + winner[0];
}
