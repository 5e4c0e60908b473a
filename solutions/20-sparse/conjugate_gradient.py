import clnb

program = clnb.build("""
kernel void multiply(global const int *starts, global const int *columns,
                     global const float *values, global const float *x, global float *y) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}

// out[0] = u @ v. Launch it as one group of 32.
kernel void dot_product(global const float *u, global const float *v,
                        global float *out, int n) {
    local float part[32];
    int l = get_local_id(0);
    part[l] = 0;
    for (int i = l; i < n; i += 32)
        part[l] += u[i] * v[i];
    for (int reach = 16; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < reach)
            part[l] += part[l + reach];
    }
    if (l == 0)
        out[0] = part[0];
}

// out = u + sign * top / bottom * v, where sign is 1 or -1.
// out may be the same array as u or v.
kernel void add_scaled(global float *out, global const float *u, float sign,
                       global const float *top, global const float *bottom,
                       global const float *v) {
    int i = get_global_id(0);
    out[i] = u[i] + sign * top[0] / bottom[0] * v[i];
}""")
multiply, dot_product = program["multiply"], program["dot_product"]
add_scaled = program["add_scaled"]


def conjugate_gradient(starts, columns, values, b, steps):
    n = b.size
    x, r, p, q = clnb.zeros(n), b.copy(), b.copy(), clnb.zeros(n)
    old, new, pq = clnb.zeros(1), clnb.zeros(1), clnb.zeros(1)
    with clnb.queue():
        dot_product(r, r, old, n, global_size=32, local_size=32)
        for _ in range(steps):
            multiply(starts, columns, values, p, q, global_size=n)
            dot_product(p, q, pq, n, global_size=32, local_size=32)
            add_scaled(x, x, 1, old, pq, p, global_size=n)
            add_scaled(r, r, -1, old, pq, q, global_size=n)
            dot_product(r, r, new, n, global_size=32, local_size=32)
            add_scaled(p, r, 1, new, old, p, global_size=n)
            old, new = new, old
    return x
