// Compute units that are full of warps: short ones that come and go, and long ones that compete to issue.

// Each work-item reads the neighbours that the bits of TAPS name, takes STEPS integer steps, and may store.
kernel void short_life(global uint *out, global const uint *in, int pitch, uint stores) {
    int at = (get_global_id(1) + 1) * pitch + get_global_id(0) + 32;
    uint x = in[at];
    if (TAPS & 1) x += in[at - 1] + in[at + 1];
    if (TAPS & 2) x += in[at - pitch] + in[at + pitch];
    if (TAPS & 4) x += in[at ^ 1] + in[at ^ 2];
#pragma unroll
    for (int i = 0; i < STEPS / 2; i++) x ^= x >> (i % 13 + 1);
    if (stores || x == 0x12345) out[at] = x;
}

// Each warp repeats STEP on one chain or on several. Its operands are registers of each lane.
kernel void crowd(global float *out, global const float *in, int rounds) {
    local float4 table[128];
    uint id = get_local_id(0);
    if (id < 128) table[id] = in[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    float xs[CHAINS], v[6];
    uint ns[CHAINS], m = as_uint(in[id + 9]);
    for (int c = 0; c < CHAINS; c++) xs[c] = in[id + c], ns[c] = id + c;
    for (int k = 0; k < 6; k++) v[k] = in[id + 16 + k];
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
#pragma unroll
        for (int i = 0; i < 24; i++) {
            float x = xs[i % CHAINS], a = v[i % 6], b = v[(5 * i + 1) % 6];
            uint n = ns[i % CHAINS];
            local float4 *row = table + (r & 31) + i;
            local float *words = (local float *)row;
            volatile local float *stored = words;
            float4 q;
            float dx, dy, dz;
            STEP;
            xs[i % CHAINS] = x, ns[i % CHAINS] = n;
        }
    }
    float sum = 0;
    for (int c = 0; c < CHAINS; c++) sum += xs[c] + (ns[c] & 255);
    out[get_global_id(0)] = sum;
}
