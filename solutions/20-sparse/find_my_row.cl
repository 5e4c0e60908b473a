kernel void find_my_row(global const int *starts, global int *row_of,
                        int rows, int entries) {
    int k = get_global_id(0);
    if (k >= entries)
        return;
    int low = 0, high = rows;  // starts[low] <= k < starts[high]
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (starts[middle] <= k)
            low = middle;
        else
            high = middle;
    }
    row_of[k] = low;
}
