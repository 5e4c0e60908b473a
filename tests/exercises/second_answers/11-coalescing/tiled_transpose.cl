// No spare column: each row of a flat tile is shuffled with XOR. A warp takes four rows in a run.
kernel void tiled_transpose(global const float *a, global float *out,
                            int width, int height) {
    local float tile[32 * 32];
    int2 corner = 32 * (int2)(get_group_id(0), get_group_id(1));
    int lane = get_local_id(0), first = 4 * get_local_id(1);
    for (int row = first; row < first + 4; row++) {
        int2 from = min(corner + (int2)(lane, row), (int2)(width - 1, height - 1));
        tile[32 * lane + (row ^ lane)] = a[from.y * width + from.x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = first; row < first + 4; row++) {
        int2 to = corner.yx + (int2)(lane, row);
        if (to.x < height && to.y < width)
            out[to.y * height + to.x] = tile[32 * row + (row ^ lane)];
    }
}
