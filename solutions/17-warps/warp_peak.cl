kernel void warp_peak(global const float *height, global float *out, int n) {
    int i = get_global_id(0);
    float best = i < n ? height[i] : -INFINITY;  // every lane stays for the shuffles
    for (int bit = 1; bit < 32; bit *= 2)
        best = fmax(best, sub_group_shuffle_xor(best, bit));
    if (i < n)
        out[i] = best;
}
