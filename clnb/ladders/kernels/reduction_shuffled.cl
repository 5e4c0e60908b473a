// Sum, step 5: add across a warp with shuffles.
//
// The work-items of a warp, which OpenCL calls a sub-group, can read each other's
// registers. So most of the tree needs no local memory, and one barrier will do where
// there were nine.

#ifndef GROUP
#define GROUP 256  // work-items in a group: a power of two
#endif
#ifndef ITEMS
#define ITEMS 32  // float4s that each work-item loads
#endif

#if GROUP < 2 || GROUP & (GROUP - 1)
#error "GROUP must be a power of two, and at least 2"
#endif

#ifdef cl_khr_subgroup_shuffle
#define WARP get_sub_group_id()
#define LANE get_sub_group_local_id()
#define LANES get_sub_group_size()

// Each lane swaps with the one whose number differs in one bit, and adds. After a turn
// for each bit, every lane has the whole sum.
float warp_sum(float sum) {
    for (uint bit = LANES / 2; bit > 0; bit /= 2)
        sum += sub_group_shuffle_xor(sum, bit);
    return sum;
}
#else
// On a device with no shuffles, each work-item is a warp of its own.
#define WARP get_local_id(0)
#define LANE 0
#define LANES 1

float warp_sum(float sum) {
    return sum;
}
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void reduction_shuffled(global const float *x, global float *partial, int n) {
    local float sums[GROUP];  // one for each warp, however small warps are
    int me = get_local_id(0);
    int first = get_group_id(0) * GROUP * ITEMS + me;

    // The cast is safe because a buffer starts on a multiple of 16 bytes, as a
    // float4 must.
    global const float4 *x4 = (global const float4 *)x;
    float4 four = 0.0f;
    #pragma unroll
    for (int turn = 0; turn < ITEMS; turn++) {
        int i = first + turn * GROUP;
        four += i < n / 4 ? x4[i] : (float4)0.0f;
    }
    float sum = (four.x + four.y) + (four.z + four.w);

    // Up to three numbers at the end fill no float4. One work-item picks them up.
    if (get_global_id(0) == 0)
        for (int i = n - n % 4; i < n; i++)
            sum += x[i];

    sum = warp_sum(sum);
    if (LANE == 0)
        sums[WARP] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    // The first warp adds up the warps' sums in the same way.
    if (WARP == 0) {
        sum = 0.0f;
        for (uint i = LANE; i < GROUP / LANES; i += LANES)
            sum += sums[i];
        sum = warp_sum(sum);
        if (LANE == 0)
            partial[get_group_id(0)] = sum;
    }
}
