// What a compiler does with accesses that are next to each other, in memory or in the program.

#ifdef ROW
// In each round, sums COUNT neighbouring elements from ROW on. BEFORE elements of another array come first.
kernel void neighbours(global uint *out, int rounds) {
    local T before[BEFORE], table[512];
    int l = get_local_id(0);
    T sum = l;
    before[l % BEFORE] = 1;
    table[l + 256] = l;
    for (int round = 0; round < rounds; round++) {
        table[l] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < COUNT; k++) sum += table[ROW + k];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum + (BEFORE > 1 ? before[l % BEFORE] : 0);
}
#endif

#ifdef WRITE
// A lone warp alternates a load and a write, so a round takes eight latencies unless loads pass the writes.
#define ROUNDS(from, write) \
    _Pragma("unroll 1") for (int round = 0; round < rounds; round++) _Pragma("unroll") for (int k = 0; k < 8; k++) { \
        uint x = from[(l + round * (2 * k + 1)) % 256], at = x % 8 * 32 + l; \
        write; \
    }

kernel void passing(global uint *out, int rounds) {
    local uint from[256], to[256];
    uint l = get_local_id(0);
    for (int i = l; i < 256; i += 32) from[i] = 7 * i, to[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    ROUNDS(from, WRITE)
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = to[l];
}

kernel void passing_private(global uint *out, int rounds) {
    uint from[256], to[256], l = get_local_id(0);
    for (int i = 0; i < 256; i++) from[i] = 7 * i + rounds, to[i] = 0;
    l = get_group_id(0);
    ROUNDS(from, to[at] = x)
    out[get_local_id(0)] = to[rounds % 8 * 32];
}

// LAST may write to the array that was read.
kernel void passing_global(global uint *RESTRICT to, global CONST uint *RESTRICT from, int rounds) {
    uint l = get_local_id(0);
    ROUNDS(from, to[at] = x)
    LAST;
}
#endif
