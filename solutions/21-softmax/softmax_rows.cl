kernel void softmax_rows(global const float *x, global float *out, int cols) {
    local float part[64];
    int l = get_local_id(0), start = get_group_id(0) * cols;

    float top = -INFINITY;
    for (int j = l; j < cols; j += 64)
        top = fmax(top, x[start + j]);
    part[l] = top;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 32; reach > 0; reach /= 2) {
        if (l < reach)
            part[l] = fmax(part[l], part[l + reach]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    top = part[0];
    barrier(CLK_LOCAL_MEM_FENCE);  // everyone must read part[0] before it is used again

    float sum = 0.0f;
    for (int j = l; j < cols; j += 64)
        sum += exp(x[start + j] - top);
    part[l] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 32; reach > 0; reach /= 2) {
        if (l < reach)
            part[l] += part[l + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sum = part[0];

    for (int j = l; j < cols; j += 64)
        out[start + j] = exp(x[start + j] - top) / sum;
}
