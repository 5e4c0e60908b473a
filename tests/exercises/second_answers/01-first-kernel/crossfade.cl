// Start at a, and go part of the way to b.
kernel void crossfade(global const float *a, global const float *b, float t,
                      global float *out) {
    size_t me = get_global_id(0);
    float way = b[me] - a[me];
    out[me] = fma(t, way, a[me]);
}
