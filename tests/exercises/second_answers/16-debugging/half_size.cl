kernel void half_size(global const float *a, global float *out, int width, int height) {
    int column = get_global_id(0), row = get_global_id(1);
    if (column < width && row < height) {
        float mean = 0;
        for (int k = 0; k < 4; k++)
            mean += 0.25f * a[(2 * row + k / 2) * 2 * width + 2 * column + k % 2];
        out[row * width + column] = mean;
    }
}
