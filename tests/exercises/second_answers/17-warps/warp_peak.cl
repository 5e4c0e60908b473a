// A lane past the end repeats the last element, which is in its warp if any is.
kernel void warp_peak(global const float *height, global float *out, int n) {
    int i = get_global_id(0);
    float peak = sub_group_reduce_max(height[min(i, n - 1)]);
    if (i < n)
        out[i] = peak;
}
