// Compare and swap, until the record is at least this score.
kernel void team_records(global const int *team, global const int *score,
                         global int *record, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    int old;
    do {
        old = record[team[i]];
    } while (score[i] > old && atomic_cmpxchg(&record[team[i]], old, score[i]) != old);
}
