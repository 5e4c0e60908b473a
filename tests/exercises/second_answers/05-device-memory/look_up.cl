// As an unsigned number a negative key is huge, so one test is enough.
kernel void look_up(global const float *table, int entries, global const int *keys,
                    float missing, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) {
        out[i] = missing;
        if ((uint)keys[i] < (uint)entries)
            out[i] = table[keys[i]];
    }
}
