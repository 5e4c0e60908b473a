// Copy every cell, and then move an inner one towards the mean of its neighbours.
#define AT(x, y) ((y) * width + (x))

kernel void heat_step(global const float *heat, global float *next, float rate,
                      int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        next[AT(x, y)] = heat[AT(x, y)];
    if (x == 0 || y == 0 || x + 1 >= width || y + 1 >= height)
        return;
    float around = 0.0f;
    for (int side = -1; side <= 1; side += 2)
        around += heat[AT(x + side, y)] + heat[AT(x, y + side)];
    next[AT(x, y)] = mix(heat[AT(x, y)], around / 4.0f, 4.0f * rate);
}
