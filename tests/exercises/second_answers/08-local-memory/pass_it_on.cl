// Each work-item puts its value in the place of the one after it.
kernel void pass_it_on(global const float *a, global float *out) {
    local float inbox[64];
    size_t me = get_local_id(0);
    inbox[(me + 1) & 63] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = inbox[me];
}
