// Distance between two vectors, and the sine as a blend from dark to bright.
kernel void ripple(global float *out, int width, int height, float time) {
    int2 at = (int2)(get_global_id(0), get_global_id(1)), size = (int2)(width, height);
    if (all(at < size)) {
        float r = distance(convert_float2(at), 0.5f * convert_float2(size));
        out[at.x + at.y * width] = (1.0f - sin(time - r)) / 2.0f;
    }
}
