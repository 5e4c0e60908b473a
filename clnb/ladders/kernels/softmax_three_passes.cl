// Softmax, step 1: three passes over each row.
//
// The softmax of a row is exp(x) / (the sum of exp(x)). But exp(89) is already too
// large for a float, so first take the row's largest number from every x. That changes
// no result, and leaves no exp above 1. One work-group does one row.

#ifndef GROUP
#define GROUP 256  // work-items that share a row: a power of two
#endif

#if GROUP & (GROUP - 1)
#error "GROUP must be a power of two"
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void softmax_three_passes(global const float *x, global float *out, int cols) {
    local float tops[GROUP], sums[GROUP];
    int me = get_local_id(0);
    x += get_group_id(0) * cols;
    out += get_group_id(0) * cols;

    // Pass 1: the largest number.
    float top = -INFINITY;
    for (int i = me; i < cols; i += GROUP)
        top = fmax(top, x[i]);
    tops[me] = top;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = GROUP / 2; gap > 0; gap /= 2) {
        if (me < gap)
            tops[me] = fmax(tops[me], tops[me + gap]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    top = tops[0];

    // Pass 2: the sum.
    float sum = 0.0f;
    for (int i = me; i < cols; i += GROUP)
        sum += exp(x[i] - top);
    sums[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = GROUP / 2; gap > 0; gap /= 2) {
        if (me < gap)
            sums[me] += sums[me + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float scale = 1.0f / sums[0];

    // Pass 3: the results.
    for (int i = me; i < cols; i += GROUP)
        out[i] = exp(x[i] - top) * scale;
}
