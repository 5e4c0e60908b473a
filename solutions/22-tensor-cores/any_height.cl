#include <tensor_cores.h>

// matrix[index] and the half after it, in one uint. The index must be even.
uint two(global const half *matrix, int index) {
    return ((global const uint *)matrix)[index / 2];
}

kernel void any_height(global const half *a, global const half *bt, global float *c,
                       int m) {
    int lane = get_local_id(0), line = lane / 4, pair = lane % 4 * 2;
    int upper = get_group_id(0) * 16 + line, lower = upper + 8;  // my two rows
    uint4 from_a = 0;
    if (upper < m) {
        from_a.x = two(a, upper * 16 + pair);
        from_a.z = two(a, upper * 16 + pair + 8);
    }
    if (lower < m) {
        from_a.y = two(a, lower * 16 + pair);
        from_a.w = two(a, lower * 16 + pair + 8);
    }
    uint2 from_b = (uint2)(two(bt, line * 16 + pair), two(bt, line * 16 + pair + 8));
    float4 sum = mma_m16n8k16(from_a, from_b, (float4)0.0f);  // every lane gets here
    if (upper < m)
        vstore2(sum.lo, 0, &c[upper * 8 + pair]);
    if (lower < m)
        vstore2(sum.hi, 0, &c[lower * 8 + pair]);
}
