// Start from the voxel at the back, and walk to the front.
kernel void x_ray(read_only image3d_t volume, write_only image2d_t out) {
    int4 size = get_image_dim(volume);
    int4 at = (int4)(get_global_id(0), get_global_id(1), size.z - 1, 0);
    if (any(at.xy >= size.xy))
        return;
    float4 brightest = read_imagef(volume, at);
    while (--at.z >= 0) {
        float4 voxel = read_imagef(volume, at);
        if (voxel.x > brightest.x)
            brightest = voxel;
    }
    write_imagef(out, at.xy, brightest);
}
