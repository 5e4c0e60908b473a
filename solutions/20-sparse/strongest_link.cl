kernel void strongest_link(global const int *starts, global const int *columns,
                           global const float *values, global int *best, int n) {
    int row = get_global_id(0);
    if (row >= n)
        return;
    int column = -1;
    float largest = -INFINITY;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        if (values[k] > largest) {
            largest = values[k];
            column = columns[k];
        }
    best[row] = column;
}
