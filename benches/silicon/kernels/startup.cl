// What a launch and a work-group cost before and after their work, and what control flow costs a lone warp.

kernel void store_once(global uint *out, uint value) { out[get_global_id(0)] = value; }

kernel void load_and_store(global uint *out) { out[get_global_id(0)] += 1; }

// STEPS instructions, each of which runs once.
kernel void straight_line(global float *out, float a) {
    float x[4] = {a, a + 1, a + 2, get_local_id(0)};
#pragma unroll
    for (int i = 0; i < STEPS; i++) x[i % 4] = fma(x[i % 4], a, a);
    out[get_global_id(0)] = x[0] + x[1] + x[2] + x[3];
}

// Few groups fit at once, so the time between one's end and the next one's start shows.
kernel void take_turns(global float *out, float a, int rounds, int stores) {
    local float reserved[11 * 1024];
    reserved[get_local_id(0)] = a;
    barrier(CLK_LOCAL_MEM_FENCE);
    float x = reserved[get_local_id(0) ^ 1];
#pragma unroll 1
    for (int r = 0; r < rounds; r++) x = fma(fma(fma(fma(x, a, a), a, a), a, a), a, a);
    if (stores || x < 0) out[get_global_id(0)] = x;
}

kernel void only_barriers(global uint *out, int rounds) {
#pragma unroll 8
    for (int r = 0; r < rounds; r++) barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = rounds;
}

// The inner loop keeps the `if` a branch. It runs once, for the lanes below `takers`.
kernel void branches(global uint *out, uint takers, int once, int rounds) {
    uint x = get_local_id(0);
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
        if (get_local_id(0) + (x == 0x12345) < takers) {
#pragma unroll 1
            for (int i = 0; i < once; i++) x = x * x + 1;
        }
        x = x * x + 3;
    }
    out[get_global_id(0)] = x;
}

kernel void local_atomic_banks(global uint *out, uint stride, int rounds) {
    local uint slots[1024];
    uint id = get_local_id(0);
    slots[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (int r = 0; r < rounds; r++) atomic_add(&slots[(id & 31) * stride], id + r);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = slots[id];
}
