// Count down, with a plain float for each part and a test of the length itself.
kernel void escape_time(global const float2 *points, float2 c, global int *steps, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float real = points[i].x, imaginary = points[i].y;
        int left = 16;
        while (left > 0) {
            if (hypot(real, imaginary) > 2.0f)
                break;
            float next = (real - imaginary) * (real + imaginary) + c.x;
            imaginary = (real + real) * imaginary + c.y;
            real = next;
            left--;
        }
        steps[i] = 16 - left;
    }
}
