kernel void window_attention(global const float4 *q, global const float4 *k,
                             global const float4 *v, global float4 *out,
                             int window, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float4 query = q[i], mixed = 0.0f;
    float top = -INFINITY, sum = 0.0f;
    for (int j = max(i - window + 1, 0); j <= i; j++) {
        float score = dot(query, k[j]) / 2;
        float new_top = fmax(top, score);
        float shrink = exp(top - new_top), weight = exp(score - new_top);
        sum = sum * shrink + weight;
        mixed = mixed * shrink + weight * v[j];
        top = new_top;
    }
    out[i] = mixed / sum;
}
