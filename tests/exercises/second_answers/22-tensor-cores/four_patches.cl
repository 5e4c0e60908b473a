// Tiles in local memory, handed out by ldmatrix, and four named sums.
#include <tensor_cores.h>

void put(float4 sum, global float *corner, int lane) {
    vstore2(sum.lo, lane / 4 * 8 + lane % 4, corner);
    vstore2(sum.hi, lane / 4 * 8 + lane % 4 + 64, corner);
}

kernel void four_patches(global const half *a, global const half *bt, global float *c, int k) {
    local uint4 tile[48][2];  // 32 rows of a, and then 16 of bt
    int lane = get_local_id(0), row = lane % 16, side = lane / 16;
    float4 nw = 0.0f, ne = 0.0f, sw = 0.0f, se = 0.0f;
    for (int p = side * 8; p < k; p += 16) {
        tile[row][side] = *(global const uint4 *)(a + row * k + p);
        tile[row + 16][side] = *(global const uint4 *)(a + (row + 16) * k + p);
        tile[row + 32][side] = *(global const uint4 *)(bt + row * k + p);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint4 north = ldmatrix_x4(&tile[row][side]), south = ldmatrix_x4(&tile[row + 16][side]);
        uint4 b = ldmatrix_x4(&tile[row + 32][side]);
        nw = mma_m16n8k16(north, b.xz, nw);
        ne = mma_m16n8k16(north, b.yw, ne);
        sw = mma_m16n8k16(south, b.xz, sw);
        se = mma_m16n8k16(south, b.yw, se);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    put(nw, c, lane);
    put(ne, c + 8, lane);
    put(sw, c + 256, lane);
    put(se, c + 264, lane);
}
