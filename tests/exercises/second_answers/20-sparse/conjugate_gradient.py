"""One group makes all the steps in a single launch, with barriers between the parts."""

import clnb

solve = clnb.build("""
float group_dot(global const float *a, global const float *b, int n) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    return sum;
}

kernel void solve(global const int *starts, global const int *columns, global const float *values,
                  global float *x, global float *r, global float *p, global float *q,
                  int n, int steps) {
    int l = get_local_id(0), size = get_local_size(0);
    float old = group_dot(r, r, n);
    while (steps--) {
        for (int i = l; i < n; i += size) {
            q[i] = 0;
            for (int k = starts[i]; k < starts[i + 1]; k++)
                q[i] += values[k] * p[columns[k]];
        }
        float alpha = old / group_dot(p, q, n);
        for (int i = l; i < n; i += size) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        float next = group_dot(r, r, n);
        for (int i = l; i < n; i += size)
            p[i] = r[i] + next / old * p[i];
        old = next;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}""")["solve"]


def conjugate_gradient(starts, columns, values, b, steps):
    x = clnb.zeros(b.size)
    with clnb.queue() as q:
        vectors = x, b.copy(), b.copy(), x.copy()
        solve(starts, columns, values, *vectors, b.size, steps, global_size=32, local_size=32)
    q.finish()
    return x
