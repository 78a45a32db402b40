// Operators as array frameworks generate them, for any shape.

// Element by element on strided views, with 64-bit indices. `layout` has each axis's size and two strides.
kernel void strided_gelu(global float *out, global const float *in, global const float *bias, constant long *layout,
                         int axes, long n) {
    for (long i = get_global_id(0); i < n; i += get_global_size(0)) {
        long rest = i, from = 0, from_bias = 0;
        for (int axis = axes - 1; axis >= 0; axis--) {
            const long place = rest % layout[3 * axis];
            rest /= layout[3 * axis];
            from += place * layout[3 * axis + 1];
            from_bias += place * layout[3 * axis + 2];
        }
        const float x = in[from] + bias[from_bias];
        out[i] = 0.5f * x * (1 + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
    }
}

// A group normalises a row of halves.
kernel void layer_norm(global float *out, global const half *in, global const float *gain, int width) {
    local float2 sums[128];
    const int id = get_local_id(0);
    const size_t row = get_group_id(0) * width;
    float2 own = 0;
    for (int i = id; i < width; i += get_local_size(0)) {
        const float x = vload_half(row + i, in);
        own += (float2)(x, x * x);
    }
    sums[id] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int active = get_local_size(0) / 2; active > 0; active /= 2) {
        if (id < active) sums[id] += sums[id + active];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const float mean = sums[0].x / width, scale = rsqrt(sums[0].y / width - mean * mean + 1e-5f);
    for (int i = id; i < width; i += get_local_size(0)) out[row + i] = (vload_half(row + i, in) - mean) * scale * gain[i];
}

kernel void max_pool(global float *out, global int *sources, global const float *in, int n, int side, int out_side,
                     int window, int stride, int padding) {
    const int i = get_global_id(0);
    if (i >= n) return;
    const int left = i % out_side * stride - padding, top = i / out_side % out_side * stride - padding;
    in += i / out_side / out_side * side * side;
    float best = -FLT_MAX;
    int source = -1;
    for (int y = max(top, 0); y < min(top + window, side); y++)
        for (int x = max(left, 0); x < min(left + window, side); x++)
            if (in[y * side + x] > best) best = in[source = y * side + x];
    out[i] = best;
    sources[i] = source;
}
