// No loop: the powers are a vector, and dot adds them up.
kernel void touch_it_once(global const float *x, global float *out, int n) {
    size_t i = get_global_id(0);
    if (i < n) {
        float v = x[i], square = v * v;
        out[i] = 1.0f + dot((float4)(1.0f, v, square, v * square), (float4)(v));
    }
}
