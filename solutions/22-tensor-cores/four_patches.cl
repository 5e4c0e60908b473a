#include <tensor_cores.h>

// matrix[index] and the half after it, in one uint. The index must be even.
uint two(global const half *matrix, int index) {
    return ((global const uint *)matrix)[index / 2];
}

kernel void four_patches(global const half *a, global const half *bt, global float *c,
                         int k) {
    int lane = get_local_id(0), line = lane / 4, pair = lane % 4 * 2;
    float4 sum[2][2] = {{(float4)0.0f}};  // the others start at 0 too
    for (int start = 0; start < k; start += 16) {
        uint4 from_a[2];
        uint2 from_b[2];
        for (int i = 0; i < 2; i++) {
            int p = (16 * i + line) * k + start + pair;
            int q = (8 * i + line) * k + start + pair;
            from_a[i] = (uint4)(two(a, p), two(a, p + 8 * k), two(a, p + 8), two(a, p + 8 * k + 8));
            from_b[i] = (uint2)(two(bt, q), two(bt, q + 8));
        }
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 2; j++)
                sum[i][j] = mma_m16n8k16(from_a[i], from_b[j], sum[i][j]);
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            int place = (16 * i + line) * 16 + 8 * j + pair;
            vstore2(sum[i][j].lo, 0, &c[place]);
            vstore2(sum[i][j].hi, 0, &c[place + 8 * 16]);
        }
}
