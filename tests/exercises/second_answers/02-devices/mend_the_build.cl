// The long side is the length of a vector.
kernel void mend_the_build(global const float *a, global const float *b, global float *out) {
    size_t me = get_global_id(0);
    out[me] = length((float2)(a[me], b[me]));
}
