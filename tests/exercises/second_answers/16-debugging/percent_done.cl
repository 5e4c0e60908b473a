kernel void percent_done(global const int *done, global const int *total,
                         global int *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    ulong have = done[i], want = total[i];
    int percent = 0;
    for (int bit = 64; bit > 0; bit /= 2)
        if ((percent + bit) * want <= 100 * have)
            percent += bit;
    out[i] = percent;
}
