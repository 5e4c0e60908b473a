// Matrix product, step 7: fetch the next tiles while multiplying these.
//
// Global memory takes hundreds of cycles to answer, but a work-item only stalls when
// it first uses the answer. So ask for the next tiles, multiply the present ones,
// and only then put what has arrived into a second pair of tiles. Nobody is reading
// that pair, so one barrier a turn will do.
//
// Step 8 is this kernel, with sizes found by search: -D ITEM_N=16 -D LANES_N=8.
// With so many sums in each work-item, reading registers becomes a limit, so the order
// of the multiply-adds in the innermost loops matters too.
//
// m, n and k must be multiples of TILE_M, TILE_N and TILE_K.

#ifndef TILE_M
#define TILE_M 64  // a work-group computes TILE_M x TILE_N of c,
#endif
#ifndef TILE_N
#define TILE_N 128
#endif
#ifndef TILE_K
#define TILE_K 16  // going through k this far at a time
#endif
#ifndef ITEM_M
#define ITEM_M 8  // a work-item computes ITEM_M x ITEM_N of c
#endif
#ifndef ITEM_N
#define ITEM_N 8
#endif
#ifndef LANES_N
#define LANES_N 4  // a warp's 32 work-items, or lanes, stand in a grid this wide
#endif

#define LANES_M (32 / LANES_N)
#define WARP_M (LANES_M * ITEM_M)  // a warp computes WARP_M x WARP_N of c
#define WARP_N (LANES_N * ITEM_N)
#define GROUP (TILE_M / ITEM_M * (TILE_N / ITEM_N))
// The group fetches a tile as float4s, this many rows at a time.
#define A_ROWS (GROUP * 4 / TILE_K)
#define B_ROWS (GROUP * 4 / TILE_N)
// Padded, so that storing a's columns as rows uses more banks.
#define A_WIDTH (TILE_M + 4)

#if TILE_K % 4 || ITEM_M % 4 || ITEM_N % 4
#error "TILE_K, ITEM_M and ITEM_N must be multiples of 4"
#elif 32 % LANES_N || TILE_M % WARP_M || TILE_N % WARP_N
#error "a tile must divide into whole warps: (32 / LANES_N * ITEM_M) x (LANES_N * ITEM_N) each"
#elif GROUP * 4 % TILE_K || GROUP * 4 % TILE_N || TILE_M % A_ROWS || TILE_K % B_ROWS
#error "the work-items cannot share out whole rows of each tile evenly"
#endif

// Four floats as one. The address must be a multiple of 16 bytes, which vload4 does
// not let the compiler assume.
#define FOUR(space, element) (*(space float4 *)&(element))

// A work-item's share of the next two tiles, on its way from global memory to local.
typedef struct {
    float4 a[TILE_M / A_ROWS];
    float4 b[TILE_K / B_ROWS];
} Share;

void fetch(Share *share, global const float *a, global const float *b, int n, int k) {
    #pragma unroll
    for (int i = 0; i < TILE_M / A_ROWS; i++)
        share->a[i] = FOUR(global const, a[i * A_ROWS * k]);
    #pragma unroll
    for (int i = 0; i < TILE_K / B_ROWS; i++)
        share->b[i] = FOUR(global const, b[i * B_ROWS * n]);
}

// a_place and b_place are where the share's first elements belong in the tiles.
void put(const Share *share, local float *a_place, local float *b_place) {
    #pragma unroll
    for (int i = 0; i < TILE_M / A_ROWS; i++) {
        a_place[0 * A_WIDTH + i * A_ROWS] = share->a[i].x;
        a_place[1 * A_WIDTH + i * A_ROWS] = share->a[i].y;
        a_place[2 * A_WIDTH + i * A_ROWS] = share->a[i].z;
        a_place[3 * A_WIDTH + i * A_ROWS] = share->a[i].w;
    }
    #pragma unroll
    for (int i = 0; i < TILE_K / B_ROWS; i++)
        FOUR(local, b_place[i * B_ROWS * TILE_N]) = share->b[i];
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sgemm_double_buffered(global const float *restrict a, global const float *restrict b,
                           global float *restrict c, int m, int n, int k) {
    // Transposed.
    local float a_tile[2][TILE_K][A_WIDTH] __attribute__((aligned(16)));
    local float b_tile[2][TILE_K][TILE_N] __attribute__((aligned(16)));
    uint me = get_local_id(0);
    // The tile's corner in c.
    int left = get_group_id(0) * TILE_N, top = get_group_id(1) * TILE_M;

    // The corner of my first patch: my warp's place in the tile, plus my place in
    // the warp.
    uint warp = me / 32, lane = me % 32;
    int x = warp % (TILE_N / WARP_N) * WARP_N + lane % LANES_N * 4;
    int y = warp / (TILE_N / WARP_N) * WARP_M + lane / LANES_N * 4;

    // The first float4 that I fetch of each tile.
    int a_row = me / (TILE_K / 4), a_col = me % (TILE_K / 4) * 4;
    int b_row = me / (TILE_N / 4), b_col = me % (TILE_N / 4) * 4;
    a += (top + a_row) * k + a_col;
    b += b_row * n + left + b_col;

    Share share;
    int now = 0;  // the pair of tiles to multiply
    fetch(&share, a, b, n, k);
    put(&share, &a_tile[now][a_col][a_row], &b_tile[now][b_row][b_col]);
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum[ITEM_M][ITEM_N] = {{0.0f}};
    for (int next = TILE_K; next <= k; next += TILE_K) {
        // The last turn has no next tiles, and fetches the same ones again. That
        // costs less than a branch round the fetch, which would stop the compiler
        // mixing it into the arithmetic.
        if (next < k) {
            a += TILE_K;
            b += TILE_K * n;
        }
        fetch(&share, a, b, n, k);

        #pragma unroll
        for (int p = 0; p < TILE_K; p++) {
            float from_a[ITEM_M], from_b[ITEM_N];
            #pragma unroll
            for (int i = 0; i < ITEM_M; i += 4)
                vstore4(FOUR(local, a_tile[now][p][y + i * LANES_M]), 0, from_a + i);
            #pragma unroll
            for (int j = 0; j < ITEM_N; j += 4)
                vstore4(FOUR(local, b_tile[now][p][x + j * LANES_N]), 0, from_b + j);
            // Go along the rows forwards and backwards in turn. Each multiply-add then
            // shares a factor with the one before, and has one register less to read.
            #pragma unroll
            for (int i = 0; i < ITEM_M; i++)
                #pragma unroll
                for (int along = 0; along < ITEM_N; along++) {
                    int j = i % 2 ? ITEM_N - 1 - along : along;
                    sum[i][j] += from_a[i] * from_b[j];
                }
        }

        now ^= 1;
        put(&share, &a_tile[now][a_col][a_row], &b_tile[now][b_row][b_col]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    #pragma unroll
    for (int i = 0; i < ITEM_M; i++) {
        int row = top + y + i / 4 * 4 * LANES_M + i % 4;
        #pragma unroll
        for (int j = 0; j < ITEM_N / 4; j++)
            FOUR(global, c[row * n + left + x + j * 4 * LANES_N]) = vload4(j, sum[i]);
    }
}
