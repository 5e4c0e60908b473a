// The last element is compared with itself.
kernel void guard_the_end(global const float *a, global float *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    out[i] = a[min(i + 1, n - 1)] - a[i];
}
