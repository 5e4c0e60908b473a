// A row past the end reads the last row again, and its results are dropped.
#include <tensor_cores.h>

kernel void any_height(global const half *a, global const half *bt, global float *c, int m) {
    global const uint *a2 = (global const uint *)a, *b2 = (global const uint *)bt;
    int lane = get_local_id(0), row = get_group_id(0) * 16 + lane / 4, q = lane % 4;
    int u = min(row, m - 1) * 8 + q, l = min(row + 8, m - 1) * 8 + q, v = lane / 4 * 8 + q;
    float4 sum = mma_m16n8k16((uint4)(a2[u], a2[l], a2[u + 4], a2[l + 4]),
                              (uint2)(b2[v], b2[v + 4]), (float4)0.0f);
    for (int r = row; r < min(m, row + 16); r += 8)
        vstore2(r == row ? sum.xy : sum.zw, r * 4 + q, c);
}
