// Softmax, step 2: find the largest number and the sum in one pass.
//
// Keep the sum for the largest number so far. When a larger one comes, multiplying
// by exp(old - new) corrects all the earlier terms at once. That costs arithmetic,
// of which a GPU has plenty, and saves reading the row once.

#ifndef GROUP
#define GROUP 256  // work-items that share a row: a power of two
#endif

#if GROUP & (GROUP - 1)
#error "GROUP must be a power of two"
#endif

// What is known of a part of the row: its largest number, and the sum of exp(x - top).
typedef struct {
    float top, sum;
} Part;

Part join(Part a, Part b) {
    float top = fmax(a.top, b.top);
    return (Part){top, a.sum * exp(a.top - top) + b.sum * exp(b.top - top)};
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void softmax_online(global const float *x, global float *out, int cols) {
    local Part parts[GROUP];
    int me = get_local_id(0);
    x += get_group_id(0) * cols;
    out += get_group_id(0) * cols;

    // Not -INFINITY: x may hold that too, and infinity minus infinity is NaN.
    Part mine = {-FLT_MAX, 0.0f};
    for (int i = me; i < cols; i += GROUP)
        mine = join(mine, (Part){x[i], 1.0f});

    parts[me] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = GROUP / 2; gap > 0; gap /= 2) {
        if (me < gap)
            parts[me] = join(parts[me], parts[me + gap]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float top = parts[0].top, scale = 1.0f / parts[0].sum;

    for (int i = me; i < cols; i += GROUP)
        out[i] = exp(x[i] - top) * scale;
}
