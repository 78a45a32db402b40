// The paths between a compute unit, the L2 and DRAM, on elements of type T. Distances are in elements.
// Runs of `together` lanes touch consecutive elements, and the runs of a warp lie `apart`.

uint first_element(uint together, uint apart, uint warp_step) {
    uint lane = get_local_id(0) & 31;
    return lane / together * apart + lane % together + get_global_id(0) / 32 * warp_step;
}

kernel void read_pattern(global T *out, global const T *in, uint together, uint apart, uint warp_step,
                         uint round_step, uint mask, int rounds) {
    uint at = first_element(together, apart, warp_step);
    T sum = 0;
#pragma unroll 1
    for (int r = 0; r < rounds; r++, at += round_step) {
        global const T *from = in + (at & mask);
#pragma unroll
        for (int i = 0; i < 8; i++) sum += from[i * GAP];
    }
    out[get_global_id(0)] = sum;
}

// Every store writes the same value, so the result does not depend on their order.
kernel void write_pattern(global T *out, uint together, uint apart, uint warp_step, uint round_step, uint mask,
                          int rounds) {
    uint at = first_element(together, apart, warp_step);
#pragma unroll 1
    for (int r = 0; r < rounds; r++, at += round_step) {
        global T *to = out + (at & mask);
#pragma unroll
        for (int i = 0; i < 8; i++) to[i * GAP] = (T)(mask);
    }
}

// Each load waits for the one before it. The input is all zeros.
kernel void dependent_reads(global uint *out, global const uint *in, uint together, uint apart, uint round_step,
                            uint mask, int rounds) {
    uint at = first_element(together, apart, 0);
#pragma unroll 4
    for (int r = 0; r < rounds; r++) at = (at + in[at] + round_step) & mask;
    out[get_global_id(0)] = at;
}

kernel void dependent_atomics(global uint *out, uint round_step, uint mask, int rounds) {
    uint at = 0;
#pragma unroll 1
    for (int r = 0; r < rounds; r++) at = (at + round_step + (atomic_add(out + at, 1) >> 30)) & mask;
}
