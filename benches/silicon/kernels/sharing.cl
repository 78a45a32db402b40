// What warps share: the issue port and the units, the room in the L1, and the slices of the L2.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Four chains of FIRST on values of type A, and after each of their steps RATIO steps of SECOND on type B.
kernel void two_kinds(global uint *out, int rounds, A a, B b) {
    A xs[4];
    B ys[4];
    for (int c = 0; c < 4; c++) xs[c] = get_local_id(0) + c, ys[c] = get_local_id(0) + 2 * c;
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
#pragma unroll
        for (int i = 0; i < 32; i++) {
            A x = xs[i % 4];
            xs[i % 4] = FIRST;
#pragma unroll
            for (int j = i * RATIO; j < (i + 1) * RATIO; j++) {
                B y = ys[j % 4];
                ys[j % 4] = SECOND;
            }
        }
    }
    out[get_global_id(0)] = (xs[0] + xs[1] + xs[2] + xs[3] == 77) + (ys[0] + ys[1] + ys[2] + ys[3] == 77);
}

// Multiply-adds with three operands in registers, as in a matrix product.
kernel void outer_product(global uint *out, global const A *in, int rounds) {
    A sums[SIDE][SIDE] = {{0}}, a[SIDE], b[SIDE], total = 0;
    for (int i = 0; i < SIDE; i++) a[i] = in[get_local_id(0) + i], b[i] = in[get_local_id(0) + i + SIDE];
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
#pragma unroll
        for (int i = 0; i < 256; i++) {
            const int row = i / SIDE % SIDE, column = i % SIDE;
            sums[row][column] = a[row] * b[column] + sums[row][column];
        }
    }
    for (int i = 0; i < SIDE * SIDE; i++) total += sums[i / SIDE][i % SIDE];
    out[get_global_id(0)] = total;
}

// A group reads the same rows again and again, each load after the one before. The input is all zeros.
kernel void reread(global uint *out, global const uint *in, uint apart, int rows, int rounds) {
    uint at = get_local_id(0);
#if RESERVED_WORDS
    local uint reserved[RESERVED_WORDS];
    reserved[at] = at;
    barrier(CLK_LOCAL_MEM_FENCE);
    at = reserved[at ^ 1];
#endif
#pragma unroll 1
    for (int r = 0; r < rounds; r++, at -= rows * apart)
#pragma unroll 4
        for (int row = 0; row < rows; row++) at += in[at] + apart;
    out[get_global_id(0)] = at;
}

// Atomics on hashed words of a few lines, which lie `apart` words from each other.
kernel void hot_lines(global uint *out, uint mask, uint apart) {
    uint x = get_global_id(0) * 0x9E3779B1u;
    x = (x ^ x >> 15) * 0x85EBCA6Bu;
    x = (x ^ x >> 13) * 0xC2B2AE35u >> 12 & mask;
    atomic_add(out + x / 32 * apart + x % 32, get_global_id(0));
}

// Every work-group adds to each word of one small table.
kernel void hot_table(global uint *out, uint mask) { atomic_add(out + (get_global_id(0) & mask), get_local_id(0)); }

// A work-item updates several words, each after the one before, in place or into another buffer.
kernel void update(global uint *out, global const uint *in, int steps, int offset) {
    global const uint *from = IN_PLACE ? out : in;
#pragma unroll 1
    for (int s = 0, at = get_global_id(0) + offset; s < steps; s++, at += get_global_size(0)) {
        const uint x = from[at] + 1;
        if (STORES || x == 0x12345) out[at] = x;
        if (WAITS) barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// A short work-group copies a tile, and adds the NEIGHBOURS of each word.
kernel void tile(global uint *out, global const uint *in, int n) {
    int at = get_global_id(1) * n + get_global_id(0), from = at + 2 * n;
    uint x = in[from] + NEIGHBOURS;
#pragma unroll
    for (int i = 0; i < STEPS; i++) x = x * x + n;
    if (STORES || x == 0x12345) out[at] = x;
}

// Each lane reads along a row of its own, LOADS words at a time. The input is all zeros.
kernel void own_rows(global uint *out, global const uint *in, uint apart, int rounds) {
    uint at = get_global_id(0) * apart;
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
        global const uint *from = in + at;
#pragma unroll
        for (int i = 0; i < LOADS; i++) at += from[i];
        at += 8;
    }
    out[get_global_id(0)] = at;
}

// ACCESS reads or writes a private array, at the same index in every lane.
kernel void private_traffic(global uint *out, uint mask, int rounds) {
    uint slots[64], sum = get_local_id(0);
    for (int i = 0; i <= mask; i++) slots[i] = i;
#pragma unroll 4
    for (int r = 0; r < rounds; r++) ACCESS;
    out[get_global_id(0)] = sum + slots[rounds & mask];
}
