kernel void warps_that_fit(global const int *size, global const int *registers,
                           global const int *bytes, global int *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    int warps = (size[i] + 31) / 32;
    int groups = min(32, 64 / warps);
    groups = min(groups, 65536 / (warps * 32 * registers[i]));
    if (bytes[i] > 0)
        groups = min(groups, 100000 / bytes[i]);
    out[i] = groups * warps;
}
