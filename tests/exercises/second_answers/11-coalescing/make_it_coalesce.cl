// Rows do not matter here: number the work-items in order, and treat the matrix as one list.
kernel void make_it_coalesce(global const float *a, global float *out, int n) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    if (i < n * n)
        out[i] = -1.0f * a[i];
}
