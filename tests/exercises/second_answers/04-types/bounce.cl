// Split the velocity in two. The part along the wall stays, and the part into it turns round.
kernel void bounce(global const float2 *velocity, global const float2 *wall,
                   global float2 *out, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float2 v = velocity[i], normal = wall[i], side = (float2)(-normal.y, normal.x);
        float2 along = v * side, into = v * normal;
        out[i] = (along.x + along.y) * side - (into.x + into.y) * normal;
    }
}
