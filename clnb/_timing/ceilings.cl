// Kernels that do nothing but move bytes, or nothing but arithmetic.

#if ON_CPU
#define VECTOR float16
#else
#define VECTOR float4
#endif
#define ITEMS 16
#define CHAINS 12  // enough to hide the latency of a multiply-add, and few enough for registers

kernel void update(global float *x) {
    ((global VECTOR *)x)[get_global_id(0)] += 1.0f;
}

kernel void copy(global const float *x, global float *y) {
    ((global VECTOR *)y)[get_global_id(0)] = ((global const VECTOR *)x)[get_global_id(0)];
}

kernel void sum(global const float *x, global float *y) {
    size_t group = get_local_size(0), first = get_group_id(0) * group * ITEMS + get_local_id(0);
    VECTOR total = 0.0f;
    #pragma unroll
    for (int i = 0; i < ITEMS; i++)
        total += ((global const VECTOR *)x)[first + i * group];
    if (all(total < 0.0f))  // never, but the compiler cannot know
        y[0] = 0.0f;
}

#define MULTIPLY_ADD(name, type, start)                                 \
    kernel void name(global float *out, float a, int turns) {           \
        type chain[CHAINS], total = 0.0f;                               \
        _Pragma("unroll") for (int c = 0; c < CHAINS; c++)              \
            chain[c] = start + (float)(c + get_global_id(0));           \
        _Pragma("unroll 16") for (int turn = 0; turn < turns; turn++)   \
            _Pragma("unroll") for (int c = 0; c < CHAINS; c++)          \
                chain[c] = chain[c] * a + a;                            \
        _Pragma("unroll") for (int c = 0; c < CHAINS; c++)              \
            total += chain[c];                                          \
        *(global type *)out = total;                                    \
    }

// The lanes start apart, or the compiler would work out one and copy it.
#define LANES (float8)(0, 1, 2, 3, 4, 5, 6, 7)
MULTIPLY_ADD(multiply_add1, float, 0.0f)
MULTIPLY_ADD(multiply_add8, float8, LANES)
MULTIPLY_ADD(multiply_add16, float16, (float16)(LANES, LANES + 8.0f))
