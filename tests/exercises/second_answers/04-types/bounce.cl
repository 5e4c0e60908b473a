// The formula as one line, with no variables.
kernel void bounce(global const float2 *velocity, global const float2 *wall,
                   global float2 *out, int n) {
    size_t i = get_global_id(0);
    if (i < n)
        out[i] = fma(wall[i], (float2)(dot(-2 * wall[i], velocity[i])), velocity[i]);
}
