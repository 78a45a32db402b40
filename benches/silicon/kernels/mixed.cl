// Mechanisms that show only where several kinds of instruction meet.

// Local loads of 4 bytes, each followed by a multiply-add, and WIDE broadcast loads of 16 for every 16 of them.
kernel void local_feed(global float *out, int rounds) {
    local float4 rows[16][4];
    local float columns[16][16];
    int x = get_local_id(0) & 15, y = get_local_id(0) >> 4;
    ((local float *)rows)[y * 16 + x] = x;
    columns[y][x] = y;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
        int row = (y + r) & 15, column = (x + r) & 15;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            float4 a = k < WIDE ? rows[row][k] : (float4)(0.5f, 0.25f, 2.0f, 4.0f);
            sum += a.x * columns[4 * k][column];
            sum += a.y * columns[4 * k + 1][column];
            sum += a.z * columns[4 * k + 2][column];
            sum += a.w * columns[4 * k + 3][column];
        }
        if (BARRIER) barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}

// A loop of STEPS instructions, to find how much code a compute unit holds.
kernel void long_loop(global float *out, float a, int rounds) {
    float x[4] = {a, a + 1, a + 2, get_local_id(0)};
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
#pragma unroll
        for (int i = 0; i < STEPS; i++) x[i % 4] = fma(x[i % 4], a, a);
    }
    out[get_global_id(0)] = x[0] + x[1] + x[2] + x[3];
}

// Each work-item has a word to itself, and each atomic waits for the one before it.
kernel void local_atomic_chain(global uint *out, int rounds) {
    local uint slots[1024];
    uint id = get_local_id(0), seen = id;
    slots[id] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (int r = 0; r < rounds; r++) seen = ATOMIC(&slots[id], seen + 1);
    out[id] = seen;
}

kernel void global_atomic_chain(global uint *out, int rounds) {
    uint id = get_global_id(0), seen = id;
#pragma unroll 4
    for (int r = 0; r < rounds; r++) seen = ATOMIC(&out[id], seen + 1);
}

kernel void count_up(global uint *out, uint mask) { atomic_inc(&out[get_group_id(0) & mask]); }

kernel void copy_bytes(global uchar *out, global const uchar *in) {
    size_t first = get_group_id(0) * get_local_size(0) * 8 + get_local_id(0);
#pragma unroll
    for (int i = 0; i < 8; i++) out[first + i * get_local_size(0)] = in[first + i * get_local_size(0)];
}

// Without `restrict`, each load must follow the store before it.
kernel void store_then_load(global uint *out, uint apart, int rounds) {
    uint id = get_global_id(0);
#pragma unroll 4
    for (int r = 0; r < rounds; r++) out[id] = out[id + apart] + 1;
}

kernel void scatter(global uint *out, global const uint *indices) { out[indices[get_global_id(0)]] = 7; }

kernel void constant_chase(global uint *out, constant uint *next, int steps) {
    uint at = get_local_id(0) >> 5;
#pragma unroll 8
    for (int s = 0; s < steps; s++) at = next[at];
    out[get_global_id(0)] = at;
}

// Every lane looks up hashed places of a table in SPACE.
kernel void look_up(global uint *out, SPACE const uint *table, uint mask, int rounds) {
    uint x = get_global_id(0) * 0x9E3779B1u, sum = 0;
#pragma unroll 4
    for (int r = 0; r < rounds; r++) {
        x = x * x + 0x2C9277B5u * (get_global_id(0) + 1);
        sum += table[(x >> 16) & mask];
    }
    out[get_global_id(0)] = sum;
}

// These three run the statement UPDATE, an atomic of some form.
kernel void local_updates(global uint *out, int rounds) {
    local uint slots[1024];
    uint id = get_local_id(0), sum = 0;
    slots[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (int r = 0; r < rounds; r++) UPDATE;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = slots[id] + (sum == 0xdeadbeef);
}

kernel void global_updates(global uint *slots) {
    uint id = get_global_id(0), sum = 0;
    UPDATE;
    if (sum == 0xdeadbeef) slots[1] = sum;
}

kernel void scattered_updates(global uint *slots, global const uint *indices) {
    uint id = indices[get_global_id(0)], sum = 0;
    UPDATE;
    if (sum == 0xdeadbeef) slots[1] = sum;
}
