// Grey is a dot product with the weights.
kernel void to_grey(read_only image2d_t photo, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (all(at < get_image_dim(photo))) {
        float grey = dot(read_imagef(photo, at).xyz, (float3)(3, 6, 1)) / 10;
        write_imagef(out, at, (float4)(grey, 0.0f, 0.0f, 1.0f));
    }
}
