kernel void dry_days(global const float *rain, int days, global int *out, int n) {
    int town = get_global_id(0);
    if (town < n) {
        global const float *row = rain + town * days;
        int last_wet = -1, best = 0;
        for (int day = 0; day < days; day++) {
            last_wet = row[day] == 0 ? last_wet : day;
            best = max(best, day - last_wet);
        }
        out[town] = best;
    }
}
