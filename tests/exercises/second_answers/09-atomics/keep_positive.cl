// Take places within the group first, and then one run of places for the whole group.
kernel void keep_positive(global const int *a, global int *kept, global int *count, int n) {
    local int wanted, start;
    int i = get_global_id(0);
    bool leader = get_local_id(0) == 0, keep = i < n && a[i] >= 1;
    if (leader)
        wanted = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int place = keep ? atomic_add(&wanted, 1) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (leader)
        start = atomic_add(count, wanted);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (keep)
        kept[start + place] = a[i];
}
