// Half-precision product, step 1: let a tensor core do the arithmetic.
//
// One mma instruction multiplies 16 x 16 halves of a by 16 x 8 of b, and adds the
// result to 16 x 8 floats. No work-item holds a whole matrix: the 32 lanes of a warp
// each bring a few elements, called a fragment, and each get a few of the result.
//
// Here each warp computes one 16 x 8 patch of c, straight from global memory.

#include <tensor_cores.h>

#ifndef TILE_M
#define TILE_M 32  // a work-group computes TILE_M x TILE_N of c
#endif
#ifndef TILE_N
#define TILE_N 32
#endif

#define GROUP (TILE_M / 16 * (TILE_N / 8) * 32)

#if TILE_M % 16 || TILE_N % 8
#error "TILE_M must be a multiple of 16, and TILE_N of 8"
#endif

// The bits of one half, or zero outside the matrix. Only the tensor core needs their
// value, and NVIDIA's OpenCL has no variables of type half.
ushort element(global const half *matrix, int rows, int cols, int row, int col) {
    return row < rows && col < cols ? ((global const ushort *)matrix)[row * cols + col] : 0;
}

// Two neighbours in one uint, the first in its low end.
uint across(global const half *matrix, int rows, int cols, int row, int col) {
    return upsample(element(matrix, rows, cols, row, col + 1),
                    element(matrix, rows, cols, row, col));
}

uint down(global const half *matrix, int rows, int cols, int row, int col) {
    return upsample(element(matrix, rows, cols, row + 1, col),
                    element(matrix, rows, cols, row, col));
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void hgemm_plain(global const half *a, global const half *b, global float *c,
                 int m, int n, int k) {
    int warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    // The corner of my warp's patch.
    int left = get_group_id(0) * TILE_N + warp % (TILE_N / 8) * 8;
    int top = get_group_id(1) * TILE_M + warp / (TILE_N / 8) * 16;
    // The hardware decides who holds what. Four lanes share each line (a row of a or
    // c, or a column of b), and each takes a pair of neighbours in every eight.
    int line = lane / 4, pair = lane % 4 * 2;

    float4 sum = 0.0f;
    for (int start = 0; start < k; start += 16) {
        int p = start + pair;
        uint4 from_a = (uint4)(across(a, m, k, top + line, p),
                               across(a, m, k, top + line + 8, p),
                               across(a, m, k, top + line, p + 8),
                               across(a, m, k, top + line + 8, p + 8));
        uint2 from_b = (uint2)(down(b, k, n, p, left + line),
                               down(b, k, n, p + 8, left + line));
        // Every lane must get here, even one whose own results lie outside c.
        sum = mma_m16n8k16(from_a, from_b, sum);
    }

    int row = top + line, col = left + pair;
    if (row < m && col < n)
        c[row * n + col] = sum.x;
    if (row < m && col + 1 < n)
        c[row * n + col + 1] = sum.y;
    if (row + 8 < m && col < n)
        c[(row + 8) * n + col] = sum.z;
    if (row + 8 < m && col + 1 < n)
        c[(row + 8) * n + col + 1] = sum.w;
}
