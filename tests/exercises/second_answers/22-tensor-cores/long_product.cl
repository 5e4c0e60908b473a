// The order along k does not matter if a and b agree, so each lane takes four halves in a row.
#include <tensor_cores.h>

kernel void long_product(global const half *a, global const half *bt, global float *c, int k) {
    int lane = get_sub_group_local_id(), fours = k / 4;
    global const uint2 *rows = (global const uint2 *)a + lane / 4 * fours;
    global const uint2 *column = (global const uint2 *)bt + lane / 4 * fours;
    float4 total = 0.0f;
    for (int q = lane % 4; q < fours; q += 4) {
        uint2 upper = rows[q], lower = rows[q + 8 * fours];
        total += mma_m16n8k16((uint4)(upper.x, lower.x, upper.y, lower.y), column[q], (float4)0.0f);
    }
    c[2 * lane] = total.x;
    c[2 * lane + 1] = total.y;
    c[2 * lane + 64] = total.z;
    c[2 * lane + 65] = total.w;
}
