// One loop over nine places, each clamped by hand.
kernel void box_blur(read_only image2d_t photo, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1)), last = get_image_dim(photo) - 1;
    if (any(at > last))
        return;
    float mean = 0.0f;
    for (int k = 0; k < 9; k++)
        mean += read_imagef(photo, clamp(at - 1 + (int2)(k % 3, k / 3), (int2)(0), last)).x / 9;
    write_imagef(out, at, (float4)(mean));
}
