// The whole group walks the row in tiles, and its last work-item adds up each tile.
kernel void group_per_row(global const int *starts, global const int *columns,
                          global const float *values, global const float *x,
                          global float *y) {
    local float tile[32];
    int row = get_group_id(0), l = get_local_id(0);
    float total = 0;
    for (int base = starts[row]; base < starts[row + 1]; base += 32) {
        tile[l] = base + l < starts[row + 1] ? values[base + l] * x[columns[base + l]] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 31)
            for (int j = 0; j < 32; j++)
                total += tile[j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 31)
        y[row] = total;
}
