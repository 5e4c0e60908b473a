// Places are vectors, and one helper makes each flat index.
int flat(int2 at, int row_length) { return at.x + at.y * row_length; }

kernel void crop(global const float *a, int pitch, int left, int top,
                 global float *out, int width, int height) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (all(at < (int2)(width, height)))
        out[flat(at, width)] = a[flat(at + (int2)(left, top), pitch)];
}
