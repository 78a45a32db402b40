// Sorting, selecting and hashing.

// Sorts the 256 keys of a group by their lowest `bits` bits, one stable split for each.
kernel void radix_split(global uint *keys, int bits) {
    local uint ones[256], moved[256];
    uint id = get_local_id(0), key = keys[get_global_id(0)];
    for (int bit = 0; bit < bits; bit++) {
        uint set = (key >> bit) & 1;
        ones[id] = set;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint step = 1; step < 256; step *= 2) {
            uint earlier = id >= step ? ones[id - step] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            ones[id] += earlier;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        moved[set ? 255 - ones[255] + ones[id] : id - ones[id]] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = moved[id];
    }
    keys[get_global_id(0)] = key;
}

kernel void insertion_sort(global uint *keys, int count) {
    uint mine[24], id = get_global_id(0), n = get_global_size(0);
    for (int i = 0; i < count; i++) {
        uint key = keys[i * n + id];
        int to = i;
        for (; to > 0 && mine[to - 1] > key; to--) mine[to] = mine[to - 1];
        mine[to] = key;
    }
    for (int i = 0; i < count; i++) keys[i * n + id] = mine[i];
}

// Keeps the keys below a limit, in no particular order.
kernel void compact(global uint *kept, global uint *total, global const uint *keys, uint limit) {
    local uint count, first;
    uint key = keys[get_global_id(0)], place = 0;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (key < limit) place = atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) first = atomic_add(total, count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (key < limit) kept[first + place] = key;
}

// Linear probing in a table of key and value pairs, where key 0 marks a free slot.
kernel void hash_probe(global uint *found, global const uint2 *table, global const uint *keys, uint mask) {
    uint key = keys[get_global_id(0)], slot = key * 0x85EBCA6Bu;
    slot ^= slot >> 13;
    uint2 entry;
    do entry = table[slot++ & mask];
    while (entry.x != key && entry.x != 0);
    found[get_global_id(0)] = entry.y;
}

// The SHA-1 compression of one block.
kernel void sha1(global uint *digests, global const uint *blocks) {
    uint id = get_global_id(0), n = get_global_size(0), w[16];
    uint a = 0x67452301, b = 0xEFCDAB89, c = 0x98BADCFE, d = 0x10325476, e = 0xC3D2E1F0;
    for (int i = 0; i < 16; i++) w[i] = blocks[i * n + id];
#pragma unroll
    for (int i = 0; i < 80; i++) {
        if (i >= 16) w[i & 15] = rotate(w[(i - 3) & 15] ^ w[(i - 8) & 15] ^ w[(i - 14) & 15] ^ w[i & 15], 1u);
        uint mixed = i < 20   ? ((b & c) | (~b & d)) + 0x5A827999
                     : i < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                     : i < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC
                              : (b ^ c ^ d) + 0xCA62C1D6;
        uint next = rotate(a, 5u) + mixed + e + w[i & 15];
        e = d, d = c, c = rotate(b, 30u), b = a, a = next;
    }
    digests[id] = a ^ b ^ c ^ d ^ e;
}
