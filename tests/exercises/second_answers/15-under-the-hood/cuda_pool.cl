// Load both pairs as vectors, and compare down the columns first.
kernel void cuda_pool(global const float *a, global float *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) {
        float2 larger = max(vload2(2 * y * width + x, a), vload2((2 * y + 1) * width + x, a));
        out[x + y * width] = max(larger.x, larger.y);
    }
}
