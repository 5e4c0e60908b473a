// Lanes past the end leave at once: no lane asks a higher one for its value.
kernel void daily_rain(global const int *total, global int *out, int n) {
    int day = get_global_id(0);
    if (day >= n)
        return;
    int lane = day % 32, today = total[day], edge = 0;
    if (lane == 0 && day != 0)
        edge = total[day - 1];
    int yesterday = sub_group_shuffle(today, max(lane - 1, 0));
    out[day] = today - (lane ? yesterday : edge);
}
