// Read in order, and write to the mirrored row.
kernel void upside_down(global const float *a, global float *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    global float *last_row = out + width * (height - 1);
    last_row[x - y * width] = a[mad24(y, width, x)];
}
