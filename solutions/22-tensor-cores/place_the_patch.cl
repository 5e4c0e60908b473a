kernel void place_the_patch(global const float *fragments, global float *c, int n) {
    float4 sum = vload4(get_global_id(0), fragments);
    int g = get_group_id(0), lane = get_local_id(0);
    int line = lane / 4, pair = lane % 4 * 2, width = 8 * n;
    int upper = line * width + 8 * g + pair, lower = upper + 8 * width;
    c[upper] = sum.x;
    c[upper + 1] = sum.y;
    c[lower] = sum.z;
    c[lower + 1] = sum.w;
}
