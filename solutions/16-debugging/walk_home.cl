kernel void walk_home(global const float2 *walkers, float2 home, float pace,
                      global float2 *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float2 way = home - walkers[i];
    float gap = length(way);
    if (gap <= pace)  // this includes gap == 0, where there is no direction
        out[i] = home;
    else
        out[i] = walkers[i] + way / gap * pace;
}
