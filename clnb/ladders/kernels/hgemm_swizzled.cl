// Half-precision product, step 4: swizzle the tiles, and drop the padding.
//
// Padding moves each row off the 128-byte lines in which copies are fastest, and takes
// the room that a third stage needs. A swizzle also spreads eight rows over all the
// banks, but wastes nothing: it puts the chunks of each line in another order, by an
// exclusive or with the row's number. Writers and readers only have to agree.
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
#ifndef STAGES
#define STAGES 3  // pairs of tiles in local memory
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
#elif TILE_K & (TILE_K - 1) || TILE_N & (TILE_N - 1)
#error "TILE_K and TILE_N must be powers of two"
#elif STAGES < 2
#error "STAGES must be at least 2"
#endif

// Where a chunk is kept, in a tile with `chunks` in each row. Eight chunks cover all the
// banks, so rows shorter than that share a line, and share their order too.
uint swizzle(uint row, uint col, uint chunks) {
    uint order = chunks < 8 ? row / (8 / chunks) % chunks : row % 8;
    return row * chunks + (col ^ order);
}

// Starts my share of the copies for one pair of tiles.
void fetch(local uint4 *a_tile, local uint4 *b_tile,
           global const half *a, global const half *b, int n, int k) {
    uint me = get_local_id(0);
    #pragma unroll
    for (int row = 0; row < TILE_M; row += A_ROWS)
        cp_async_16(&a_tile[swizzle(me / A_CHUNKS + row, me % A_CHUNKS, A_CHUNKS)], a + row * k);
    #pragma unroll
    for (int row = 0; row < TILE_K; row += B_ROWS)
        cp_async_16(&b_tile[swizzle(me / B_CHUNKS + row, me % B_CHUNKS, B_CHUNKS)], b + row * n);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void hgemm_swizzled(global const half *a, global const half *b, global float *c,
                    int m, int n, int k) {
    local uint4 a_tile[STAGES][TILE_M * A_CHUNKS] __attribute__((aligned(128)));
    local uint4 b_tile[STAGES][TILE_K * B_CHUNKS] __attribute__((aligned(128)));
    uint me = get_local_id(0), warp = me / 32, lane = me % 32;
    // The tile's corner in c, and my warp's corner in the tile.
    int left = get_group_id(0) * TILE_N, top = get_group_id(1) * TILE_M;
    uint x = warp % (TILE_N / WARP_N) * WARP_N, y = warp / (TILE_N / WARP_N) * WARP_M;

    // The first chunk that I copy of each tile.
    a += (top + me / A_CHUNKS) * k + me % A_CHUNKS * 8;
    b += me / B_CHUNKS * n + left + me % B_CHUNKS * 8;

    // Fill all of the ring but one stage. Each stage is one batch, even an empty one,
    // so that counting batches tells which stages have arrived.
    for (int stage = 0; stage < STAGES - 1; stage++) {
        int ahead = stage * TILE_K;
        if (ahead < k)
            fetch(a_tile[stage], b_tile[stage], a + ahead, b + ahead * n, n, k);
        cp_async_commit();
    }

    float4 sum[WARP_M / 16][WARP_N / 8] = {{(float4)0.0f}};
    int now = 0, spare = STAGES - 1;
    for (int start = 0; start < k; start += TILE_K) {
        // The wait covers only my own copies. After the barrier everybody's have
        // arrived, and nobody is still reading the spare stage.
        cp_async_wait(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);

        #pragma unroll
        for (int p = 0; p < TILE_K; p += 16) {
            // The swizzle repeats every eight rows, so whole steps of 16 are added outside it.
            uint4 from_a[WARP_M / 16], from_b[WARP_N / 16];
            #pragma unroll
            for (int i = 0; i < WARP_M / 16; i++) {
                uint chunk = swizzle(y + lane % 16, p / 8 + lane / 16, A_CHUNKS);
                from_a[i] = ldmatrix_x4(&a_tile[now][chunk + i * 16 * A_CHUNKS]);
            }
            #pragma unroll
            for (int j = 0; j < WARP_N / 16; j++) {
                uint chunk = swizzle(lane % 16, x / 8 + j * 2 + lane / 16, B_CHUNKS);
                from_b[j] = ldmatrix_x4_trans(&b_tile[now][chunk + p * B_CHUNKS]);
            }

            // Start the next copies while the first fragments are on their way.
            if (p == 0) {
                int ahead = start + (STAGES - 1) * TILE_K;
                if (ahead < k)
                    fetch(a_tile[spare], b_tile[spare], a + ahead, b + ahead * n, n, k);
                cp_async_commit();
            }

            #pragma unroll
            for (int i = 0; i < WARP_M / 16; i++)
                #pragma unroll
                for (int j = 0; j < WARP_N / 16; j++) {
                    sum[i][2 * j] = mma_m16n8k16(from_a[i], from_b[j].lo, sum[i][2 * j]);
                    sum[i][2 * j + 1] = mma_m16n8k16(from_a[i], from_b[j].hi, sum[i][2 * j + 1]);
                }
        }
        spare = now;
        now = now + 1 < STAGES ? now + 1 : 0;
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
