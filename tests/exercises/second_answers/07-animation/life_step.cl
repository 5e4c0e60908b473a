// No remainders. With the cell counted too, a block of 3 gives life and a block of 4 keeps it.
kernel void life_step(global const uchar *cells, global uchar *next,
                      int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int left = x ? x - 1 : width - 1, right = x + 1 < width ? x + 1 : 0;
    int rows[3] = {y ? y - 1 : height - 1, y, y + 1 < height ? y + 1 : 0};
    int block = 0;
    for (int k = 0; k < 3; k++) {
        global const uchar *row = cells + rows[k] * width;
        block += row[left] + row[x] + row[right];
    }
    next[y * width + x] = block == 4 ? cells[y * width + x] : block == 3;
}
