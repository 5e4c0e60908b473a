kernel void leaderboard(global const float *points, global int *order, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float mine = points[i];
    int place = 0;
    for (int j = 0; j < n; j++) {
        float other = points[j];
        if (other > mine || (other == mine && j < i))
            place++;
    }
    order[place] = i;
}
