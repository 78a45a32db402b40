// How long a load takes while others are on their way. Every input is all zeros.

// Each work-item reads a column, and each load waits for the one before it.
kernel void stream(global uint *out, global const uint *in, uint step, int rounds) {
    uint at = get_global_id(0);
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
        at += in[at] + step;
        if (BARRIER) barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = at;
}

// Warp 0 misses again and again, while the warp `other` reads one word 16 times as often.
kernel void hits_beside_misses(global uint *out, global const uint *in, uint other, int rounds) {
    uint warp = get_local_id(0) / 32, at = 0, step = warp == 0 ? 32 : 0;
    int own_rounds = warp == 0 ? rounds : warp == other ? 16 * rounds : 0;
#pragma unroll 8
    for (int r = 0; r < own_rounds; r++) at += in[at] + step;
    out[get_global_id(0)] = at;
}

// In each round every lane reads LOADS words of a new sector.
kernel void batches(global uint *out, global const uint *in, uint apart, int rounds) {
    uint at = get_local_id(0) * apart;
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
        global const uint *from = in + at;
#pragma unroll
        for (int i = 0; i < LOADS; i++) at += from[i];
        at += 32 * apart;
    }
    out[get_global_id(0)] = at;
}

// Local loads fill the load-store pipeline, so the time shows what TRAFFIC takes of it.
kernel void beside_local_loads(global uint *out, global const uint *in, int rounds) {
    local uint words[1024];
    uint id = get_local_id(0), sum = 0;
    words[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
        uint at = id + 1024 * r, loaded = 0;
        TRAFFIC;
#pragma unroll
        for (int i = 0; i < 24; i++) sum += words[((id + r) & 31) + 32 * i];
        sum += loaded;
    }
    out[id] = sum;
}
