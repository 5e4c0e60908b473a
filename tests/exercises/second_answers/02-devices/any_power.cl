#ifndef POWER
#define POWER 2
#endif

// Square again and again, with one step for each bit of the power.
kernel void any_power(global const int *a, global int *out) {
    long result = 1, square = a[get_global_id(0)];
    for (uint bits = POWER; bits; bits >>= 1) {
        if (bits & 1)
            result *= square;
        if (bits > 1)
            square *= square;
    }
    out[get_global_id(0)] = (int)result;
}
