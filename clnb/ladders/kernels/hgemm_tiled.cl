// Half-precision product, step 2: share tiles through local memory.
//
// A tensor core is so fast that feeding it is the whole problem. As in the float
// product, a group shares tiles, and each warp keeps a block of results in registers.
// ldmatrix deals the tiles out: each lane points at eight halves, and gets back just
// the elements that mma wants from it.
//
// m, n and k must be multiples of TILE_M, TILE_N and TILE_K.

#include <tensor_cores.h>

#ifndef TILE_M
#define TILE_M 128  // a work-group computes TILE_M x TILE_N of c,
#endif
#ifndef TILE_N
#define TILE_N 128
#endif
#ifndef TILE_K
#define TILE_K 32  // going through k this far at a time
#endif
#ifndef WARP_M
#define WARP_M 64  // a warp computes WARP_M x WARP_N of c
#endif
#ifndef WARP_N
#define WARP_N 64
#endif

#define GROUP (TILE_M / WARP_M * (TILE_N / WARP_N) * 32)
// Halves move in chunks of eight, as one uint4. A row of each tile has this many chunks,
#define A_CHUNKS (TILE_K / 8)
#define B_CHUNKS (TILE_N / 8)
// and the group copies this many rows at a time.
#define A_ROWS (GROUP / A_CHUNKS)
#define B_ROWS (GROUP / B_CHUNKS)

#if TILE_K % 16 || WARP_M % 16 || WARP_N % 16
#error "TILE_K, WARP_M and WARP_N must be multiples of 16"
#elif TILE_M % WARP_M || TILE_N % WARP_N
#error "a tile must divide into whole warps: WARP_M x WARP_N each"
#elif GROUP % A_CHUNKS || GROUP % B_CHUNKS || TILE_M % A_ROWS || TILE_K % B_ROWS
#error "the work-items cannot share out whole rows of each tile evenly"
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void hgemm_tiled(global const half *a, global const half *b, global float *c,
                 int m, int n, int k) {
    // ldmatrix reads eight rows at once. A spare chunk in each puts them in different banks.
    local uint4 a_tile[TILE_M][A_CHUNKS + 1];
    local uint4 b_tile[TILE_K][B_CHUNKS + 1];
    uint me = get_local_id(0), warp = me / 32, lane = me % 32;
    // The tile's corner in c, and my warp's corner in the tile.
    int left = get_group_id(0) * TILE_N, top = get_group_id(1) * TILE_M;
    uint x = warp % (TILE_N / WARP_N) * WARP_N, y = warp / (TILE_N / WARP_N) * WARP_M;

    // The first chunk that I copy of each tile.
    uint a_row = me / A_CHUNKS, a_col = me % A_CHUNKS;
    uint b_row = me / B_CHUNKS, b_col = me % B_CHUNKS;
    a += (top + a_row) * k + a_col * 8;
    b += b_row * n + left + b_col * 8;

    float4 sum[WARP_M / 16][WARP_N / 8] = {{(float4)0.0f}};
    for (int start = 0; start < k; start += TILE_K) {
        #pragma unroll
        for (int row = 0; row < TILE_M; row += A_ROWS)
            a_tile[a_row + row][a_col] = *(global const uint4 *)(a + row * k + start);
        #pragma unroll
        for (int row = 0; row < TILE_K; row += B_ROWS)
            b_tile[b_row + row][b_col] = *(global const uint4 *)(b + (start + row) * n);
        barrier(CLK_LOCAL_MEM_FENCE);

        #pragma unroll
        for (int p = 0; p < TILE_K; p += 16) {
            // Each load brings 16 x 16 halves: one fragment of a, or two of b.
            uint4 from_a[WARP_M / 16], from_b[WARP_N / 16];
            #pragma unroll
            for (int i = 0; i < WARP_M / 16; i++)
                from_a[i] = ldmatrix_x4(&a_tile[y + i * 16 + lane % 16][p / 8 + lane / 16]);
            #pragma unroll
            for (int j = 0; j < WARP_N / 16; j++)
                from_b[j] = ldmatrix_x4_trans(&b_tile[p + lane % 16][x / 8 + j * 2 + lane / 16]);
            #pragma unroll
            for (int i = 0; i < WARP_M / 16; i++)
                #pragma unroll
                for (int j = 0; j < WARP_N / 16; j++) {
                    sum[i][2 * j] = mma_m16n8k16(from_a[i], from_b[j].lo, sum[i][2 * j]);
                    sum[i][2 * j + 1] = mma_m16n8k16(from_a[i], from_b[j].hi, sum[i][2 * j + 1]);
                }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    // Of each 16 x 8 patch, I hold two neighbours in one row, and two more eight rows down.
    c += (top + y + lane / 4) * n + left + x + lane % 4 * 2;
    #pragma unroll
    for (int i = 0; i < WARP_M / 16; i++)
        #pragma unroll
        for (int j = 0; j < WARP_N / 8; j++) {
            *(global float2 *)&c[i * 16 * n + j * 8] = sum[i][j].lo;
            *(global float2 *)&c[(i * 16 + 8) * n + j * 8] = sum[i][j].hi;
        }
}
