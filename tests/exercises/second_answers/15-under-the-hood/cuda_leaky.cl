// Word for word from CUDA's ids. An element is stored only if it changes.
kernel void cuda_leaky(global float *x, float slope, int n) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    while (i < n) {
        if (slope * x[i] > x[i])
            x[i] *= slope;
        i += get_num_groups(0) * get_local_size(0);
    }
}
