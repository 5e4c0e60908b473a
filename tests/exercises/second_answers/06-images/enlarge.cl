// Coordinates from 0 to 1 mean the same place in both images.
constant sampler_t stretch =
    CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void enlarge(read_only image2d_t photo, write_only image2d_t out) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_image_width(out), height = get_image_height(out);
    if (x < width && y < height) {
        float2 share = (float2)((x + 0.5f) / width, (y + 0.5f) / height);
        write_imagef(out, (int2)(x, y), read_imagef(photo, stretch, share));
    }
}
