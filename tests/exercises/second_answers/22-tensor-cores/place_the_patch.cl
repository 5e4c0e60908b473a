// Treats c as rows of pairs, and stores a pair at a time.
kernel void place_the_patch(global const float *fragments, global float *c, int n) {
    int id = get_global_id(0);
    for (int part = 0; part < 2; part++) {
        int row = ((id & 31) >> 2) + 8 * part;
        vstore2(vload2(2 * id + part, fragments), 4 * (row * n + (id >> 5)) + (id & 3), c);
    }
}
