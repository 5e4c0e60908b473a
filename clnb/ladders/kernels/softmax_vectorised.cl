// Softmax, step 3: load four numbers at a time, and keep them.
//
// Each work-item asks for ITEMS float4s at once, which keeps memory busy, and holds
// them in registers until the sum is known. So a row of up to 4 * ITEMS * GROUP numbers
// is read once and written once, like a copy. Only the rest of a longer row is read twice.

#ifndef GROUP
#define GROUP 256  // work-items that share a row: a power of two
#endif
#ifndef ITEMS
#define ITEMS 16  // float4s that each work-item keeps
#endif

#if GROUP & (GROUP - 1)
#error "GROUP must be a power of two"
#endif

// What is known of a part of the row: its largest number, and the sum of exp(x - top).
typedef struct {
    float top, sum;
} Part;

Part join(Part a, Part b) {
    float top = fmax(a.top, b.top);
    return (Part){top, a.sum * exp(a.top - top) + b.sum * exp(b.top - top)};
}

float largest(float4 four) {
    return fmax(fmax(four.x, four.y), fmax(four.z, four.w));
}

float total(float4 four) {
    return (four.x + four.y) + (four.z + four.w);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void softmax_vectorised(global const float *x, global float *out, int cols) {
    local Part parts[GROUP];
    int me = get_local_id(0);

    // A float4 must start on a multiple of 16 bytes, and a row may not. So a row is up
    // to three single numbers, then `fours` float4s, then up to three more.
    int start = get_group_id(0) * cols;
    int before = min(-start & 3, cols), fours = (cols - before) / 4, singles = cols - 4 * fours;
    x += start;
    out += start;
    global const float4 *x4 = (global const float4 *)(x + before);
    global float4 *out4 = (global float4 *)(out + before);

    // Not -INFINITY: x may hold that too, and infinity minus infinity is NaN.
    float kept_top = -FLT_MAX;
    float4 kept[ITEMS], sums = 0.0f;
    #pragma unroll
    for (int turn = 0; turn < ITEMS; turn++) {
        int i = me + turn * GROUP;
        kept[turn] = i < fours ? x4[i] : (float4)-INFINITY;
    }
    #pragma unroll
    for (int turn = 0; turn < ITEMS; turn++)
        kept_top = fmax(kept_top, largest(kept[turn]));
    #pragma unroll
    for (int turn = 0; turn < ITEMS; turn++)
        if (me + turn * GROUP < fours) {
            kept[turn] = exp(kept[turn] - kept_top);
            sums += kept[turn];
        }

    Part mine = {kept_top, total(sums)};
    for (int i = me + ITEMS * GROUP; i < fours; i += GROUP) {
        float4 four = x4[i];
        float top = fmax(mine.top, largest(four));
        mine = (Part){top, mine.sum * exp(mine.top - top) + total(exp(four - top))};
    }
    for (int i = me; i < singles; i += GROUP)
        mine = join(mine, (Part){x[i < before ? i : i + 4 * fours], 1.0f});

    parts[me] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = GROUP / 2; gap > 0; gap /= 2) {
        if (me < gap)
            parts[me] = join(parts[me], parts[me + gap]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float top = parts[0].top, scale = 1.0f / parts[0].sum;

    float kept_scale = exp(kept_top - top) * scale;
    #pragma unroll
    for (int turn = 0; turn < ITEMS; turn++) {
        int i = me + turn * GROUP;
        if (i < fours)
            out4[i] = kept[turn] * kept_scale;
    }
    for (int i = me + ITEMS * GROUP; i < fours; i += GROUP)
        out4[i] = exp(x4[i] - top) * scale;
    for (int i = me; i < singles; i += GROUP) {
        int at = i < before ? i : i + 4 * fours;
        out[at] = exp(x[at] - top) * scale;
    }
}
