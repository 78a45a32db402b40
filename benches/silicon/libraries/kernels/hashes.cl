// Hashes, ciphers and random numbers.

constant uchar TURNS[25] = {0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14};

// Rounds in the manner of Keccak, on 25 words of 64 bits.
kernel void sponge(global ulong *digests, constant ulong *round_keys, int rounds) {
    const size_t id = get_global_id(0);
    ulong state[25], moved[25], parity[5];
    for (int i = 0; i < 25; i++) state[i] = i < 4 ? digests[id * 4 + i] : i;
    for (int r = 0; r < rounds; r++) {
#pragma unroll
        for (int x = 0; x < 5; x++) parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
#pragma unroll
        for (int i = 0; i < 25; i++) {
            const int x = i % 5, y = i / 5;
            const ulong mixed = state[i] ^ parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1UL);
            moved[y + (2 * x + 3 * y) % 5 * 5] = rotate(mixed, (ulong)TURNS[i]);
        }
#pragma unroll
        for (int i = 0; i < 25; i++)
            state[i] = moved[i] ^ (~moved[i / 5 * 5 + (i + 1) % 5] & moved[i / 5 * 5 + (i + 2) % 5]);
        state[0] ^= round_keys[r];
    }
    for (int i = 0; i < 4; i++) digests[id * 4 + i] = state[i];
}

ulong stir(ulong x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9UL;
    x = (x ^ x >> 27) * 0x94D049BB133111EBUL;
    return x ^ x >> 31;
}

// The least of eight hashes over each document's words, each modulo a prime.
kernel void min_hash(global ulong *signatures, global const uint *words, int length, ulong prime) {
    const size_t id = get_global_id(0), count = get_global_size(0);
    ulong least[8];
    for (int h = 0; h < 8; h++) least[h] = ULONG_MAX;
    for (int i = 0; i < length; i++) {
        const ulong word = stir(words[i * count + id]) % prime;
        for (int h = 0; h < 8; h++) least[h] = min(least[h], stir(word + h * 0x9E3779B97F4A7C15UL));
    }
    for (int h = 0; h < 8; h++) signatures[h * count + id] = least[h];
}

uint4 philox(uint4 counter, uint2 key) {
    for (int r = 0; r < 10; r++, key += (uint2)(0x9E3779B9, 0xBB67AE85))
        counter = (uint4)(mul_hi(0xCD9E8D57, counter.z) ^ counter.y ^ key.x, 0xCD9E8D57 * counter.z,
                          mul_hi(0xD2511F53, counter.x) ^ counter.w ^ key.y, 0xD2511F53 * counter.x);
    return counter;
}

// An option on the mean of a price's path, with normal deviates from a counter.
kernel void asian_option(global float *payoffs, uint seed, int steps, float drift, float spread) {
    float price = 1, sum = 0;
    for (int step = 0; step < steps; step += 4) {
        const uint4 random = philox((uint4)(get_global_id(0), step, 0, 0), (uint2)(seed, 1));
        const float4 u = (convert_float4(random >> 8) + 0.5f) * 0x1p-24f;
        const float2 radius = sqrt(-2 * log(u.xy)), angle = 2 * u.zw;
        const float4 growth = exp(drift + spread * (float4)(radius * cospi(angle), radius * sinpi(angle)));
        sum += price *= growth.x;
        sum += price *= growth.y;
        sum += price *= growth.z;
        sum += price *= growth.w;
    }
    payoffs[get_global_id(0)] = fmax(sum / steps - 0.9f, 0);
}

#define ENTRY(i) (((i) * 0x9E3779B1u >> 7) * 0x01000193u + (i))
#define ENTRIES_4(i) ENTRY(i), ENTRY(i + 1), ENTRY(i + 2), ENTRY(i + 3)
#define ENTRIES_16(i) ENTRIES_4(i), ENTRIES_4(i + 4), ENTRIES_4(i + 8), ENTRIES_4(i + 12)
#define ENTRIES_64(i) ENTRIES_16(i), ENTRIES_16(i + 16), ENTRIES_16(i + 32), ENTRIES_16(i + 48)
constant uint TABLE[256] = {ENTRIES_64(0u), ENTRIES_64(64u), ENTRIES_64(128u), ENTRIES_64(192u)};
#define COLUMN(a, b, c, d) \
    (TABLE[a & 255] ^ rotate(TABLE[b >> 8 & 255], 8u) ^ rotate(TABLE[c >> 16 & 255], 16u) ^ rotate(TABLE[d >> 24], 24u))

// Rounds in the manner of AES, with the table in constant memory.
kernel void table_cipher(global uint4 *blocks, constant uint4 *keys, int rounds) {
    uint4 s = blocks[get_global_id(0)];
    for (int r = 0; r < rounds; r++)
        s = keys[r] ^ (uint4)(COLUMN(s.x, s.y, s.z, s.w), COLUMN(s.y, s.z, s.w, s.x), COLUMN(s.z, s.w, s.x, s.y),
                              COLUMN(s.w, s.x, s.y, s.z));
    blocks[get_global_id(0)] = s;
}
