kernel void percent_done(global const int *done, global const int *total,
                         global int *out, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = (long)done[i] * 100 / total[i];  // the product does not fit an int
}
