// The online form, with one exchange and no tree.
kernel void softmax_rows(global const float *x, global float *out, int cols) {
    local float tops[64], sums[64];
    size_t me = get_local_id(0);
    x += get_group_id(0) * cols;
    out += get_group_id(0) * cols;

    float top = -FLT_MAX, sum = 0;
    for (size_t j = me; j < cols; j += get_local_size(0)) {
        float score = x[j], higher = max(top, score);
        sum = sum * exp(top - higher) + exp(score - higher);
        top = higher;
    }
    tops[me] = top;
    sums[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    int busy = min(cols, 64);
    for (int other = 0; other < busy; other++)
        top = max(top, tops[other]);
    sum = 0;
    for (int other = 0; other < busy; other++)
        sum += sums[other] * exp(tops[other] - top);
    for (size_t j = me; j < cols; j += get_local_size(0))
        out[j] = exp(x[j] - top) * (1 / sum);
}
