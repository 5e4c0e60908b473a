// The back half does the work, with two pointers.
kernel void reverse_in_place(global float *a, int n) {
    int i = get_global_id(0);
    if (i >= n || 2 * i < n)
        return;
    global float *back = a + i, *front = a + (n - 1 - i);
    float2 pair = (float2)(*front, *back);
    *front = pair.y;
    *back = pair.x;
}
