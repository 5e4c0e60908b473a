// Compare with the room that is left, before adding.
kernel void brighten(global const uchar *pixels, int amount, global uchar *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    int pixel = pixels[i];
    if (amount > 255 - pixel)
        out[i] = 255;
    else if (amount < -pixel)
        out[i] = 0;
    else
        out[i] = pixel + amount;
}
