kernel void dry_days(global const float *rain, int days, global int *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    int run = 0, longest = 0;
    for (int day = 0; day < days; day++) {
        if (rain[i * days + day] > 0) {
            longest = max(longest, run);
            run = 0;
        } else {
            run += 1;
        }
    }
    out[i] = max(longest, run);  // no wet day ends the last run
}
