// Backwards, keeping only the place of the best entry.
kernel void strongest_link(global const int *starts, global const int *columns,
                           global const float *values, global int *best, int n) {
    int row = get_global_id(0);
    if (row < n) {
        int first = starts[row], place = starts[row + 1] - 1;
        for (int k = place; k >= first; k--)
            place = values[k] >= values[place] ? k : place;
        best[row] = place < first ? -1 : columns[place];
    }
}
