// Go once round the other bodies, starting from the next, with a plain float for each axis.
kernel void gravity(global const float4 *bodies, global float4 *pull, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float4 me = bodies[i];
        float x = 0.0f, y = 0.0f, z = 0.0f;
        for (int ahead = 1; ahead < n; ahead++) {
            float4 body = bodies[(i + ahead) % n];
            float dx = body.x - me.x, dy = body.y - me.y, dz = body.z - me.z;
            float strength = body.w * pow(dx * dx + dy * dy + dz * dz + 0.25f, -1.5f);
            x += strength * dx;
            y += strength * dy;
            z += strength * dz;
        }
        pull[i] = (float4)(x, y, z, 0.0f);
    }
}
