// The elements that are left over go to the first work-item.
kernel void four_at_a_time(global const float *a, global float *out, int n) {
    int at = 4 * get_global_id(0), whole = n & ~3;
    if (at < whole)
        vstore4(pown(vload4(0, a + at), (int4)(2)), 0, out + at);
    if (at == 0)
        for (int j = n - 1; j >= whole; j--)
            out[j] = pown(a[j], 2);
}
