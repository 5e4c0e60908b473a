// Finds the row's number one bit at a time, from the highest.
kernel void find_my_row(global const int *starts, global int *row_of,
                        int rows, int entries) {
    int k = get_global_id(0), row = 0;
    for (int bit = 1 << 30; bit; bit >>= 1)
        if ((row | bit) < rows && starts[row | bit] <= k)
            row |= bit;
    if (k < entries)
        row_of[k] = row;
}
