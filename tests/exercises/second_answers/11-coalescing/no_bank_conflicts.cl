// The tile is stored by columns. With 36 places for each, both the writes and the reads spread.
kernel void no_bank_conflicts(global const float *a, global float *sums) {
    local float columns[8][36];
    int l = get_local_id(0);
    global const float *rows = a + 256 * get_group_id(0);
    for (int pass = 0; pass < 8; pass++)
        columns[l & 7][4 * pass + (l >> 3)] = rows[32 * pass + l];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = columns[0][l];
    for (int column = 1; column < 8; column++)
        sum += columns[column][l];
    sums[get_global_id(0)] = sum;
}
