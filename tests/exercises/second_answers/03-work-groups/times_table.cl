// Number the work-items in order, and find the row and the column from that number.
kernel void times_table(global const float *across, global const float *down,
                        global float *out, int width, int height) {
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    if (i < width * height)
        out[i] = across[i % width] * down[i / width];
}
