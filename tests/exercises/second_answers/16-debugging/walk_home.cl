kernel void walk_home(global const float2 *walkers, float2 home, float pace,
                      global float2 *out, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float2 at = walkers[i];
        out[i] = mix(at, home, pace / fmax(distance(at, home), pace));
    }
}
