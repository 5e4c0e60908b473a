// No division: add groups for as long as one more fits.
kernel void warps_that_fit(global const int *size, global const int *registers,
                           global const int *bytes, global int *out, int n) {
    int i = get_global_id(0);
    if (i < n) {
        int lanes = 32, held = 0;
        while (lanes < size[i])
            lanes += 32;
        for (int g = 1; g <= 32; g++)
            if (g * lanes <= 2048 && g * lanes * registers[i] <= 65536 && g * bytes[i] <= 100000)
                held = g * lanes;
        out[i] = held >> 5;
    }
}
