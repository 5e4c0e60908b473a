// Each work-item counts up to its own element.
kernel void count_up(int first, int gap, global int *out) {
    int value = first;
    for (size_t step = 0; step < get_global_id(0); step++)
        value += gap;
    out[get_global_id(0)] = value;
}
