// Goes back in time, and keeps a finished mean after each key.
kernel void window_attention(global const float4 *q, global const float4 *k,
                             global const float4 *v, global float4 *out,
                             int window, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float4 query = 0.5f * q[i], mean = v[i];
        float top = dot(query, k[i]), sum = 1;
        for (int age = 1; age < window && age <= i; age++) {
            float score = dot(query, k[i - age]), weight = 1;
            if (score > top) {
                sum *= exp(top - score);
                top = score;
            } else {
                weight = exp(score - top);
            }
            sum += weight;
            mean += (v[i - age] - mean) * (weight / sum);
        }
        out[i] = mean;
    }
}
