// Counts from the last place, with a loop for each side.
kernel void leaderboard(global const float *points, global int *order, int n) {
    int i = get_global_id(0);
    if (i < n) {
        global int *place = order + n - 1;
        for (int j = 0; j < i; j++)
            place -= points[j] < points[i];
        for (int j = i + 1; j < n; j++)
            place -= points[j] <= points[i];
        *place = i;
    }
}
