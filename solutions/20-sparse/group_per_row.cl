kernel void group_per_row(global const int *starts, global const int *columns,
                          global const float *values, global const float *x,
                          global float *y) {
    local float part[32];
    int row = get_group_id(0), l = get_local_id(0);
    float sum = 0;
    for (int k = starts[row] + l; k < starts[row + 1]; k += 32)
        sum += values[k] * x[columns[k]];
    part[l] = sum;
    for (int reach = 16; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < reach)
            part[l] += part[l + reach];
    }
    if (l == 0)
        y[row] = part[0];
}
