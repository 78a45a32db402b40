// Sums the numbers 0 to 31 in 5 rounds of pairs.
kernel void sum(global int *out, int rounds) {
    local int sums[32];
    uint i = get_local_id(0);
    sums[i] = i;
    for (int n = 0; n < rounds; n++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint step = 1 << n;
        if (i % (2 * step) == 0)
            sums[i] += sums[i + step];
    }
    if (i == 0) *out = sums[0];
}
