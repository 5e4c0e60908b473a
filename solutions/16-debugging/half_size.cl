kernel void half_size(global const float *a, global float *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int a_width = 2 * width;
    int upper = 2 * y * a_width + 2 * x;
    int lower = upper + a_width;  // one row of a, not of out
    float sum = a[upper] + a[upper + 1] + a[lower] + a[lower + 1];
    out[y * width + x] = sum / 4;
}
