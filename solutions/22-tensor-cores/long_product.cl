#include <tensor_cores.h>

// matrix[index] and the half after it, in one uint. The index must be even.
uint two(global const half *matrix, int index) {
    return ((global const uint *)matrix)[index / 2];
}

kernel void long_product(global const half *a, global const half *bt, global float *c,
                         int k) {
    int lane = get_local_id(0), line = lane / 4, pair = lane % 4 * 2;
    float4 sum = 0.0f;
    for (int start = 0; start < k; start += 16) {
        int p = line * k + start + pair;
        uint4 from_a = (uint4)(two(a, p), two(a, p + 8 * k), two(a, p + 8), two(a, p + 8 * k + 8));
        uint2 from_b = (uint2)(two(bt, p), two(bt, p + 8));
        sum = mma_m16n8k16(from_a, from_b, sum);
    }

    vstore2(sum.lo, 0, &c[line * 8 + pair]);
    vstore2(sum.hi, 0, &c[(line + 8) * 8 + pair]);
}
