// Steps of sorts and scans, and sums by key.

// Each work-item counts the digits of its own keys in a column of local memory.
kernel void count_digits(global uint *counts, global const uint *keys, uint each, uint shift) {
    local ushort columns[16][128];
    const uint id = get_local_id(0), first = get_group_id(0) * 128 * each;
    for (int digit = 0; digit < 16; digit++) columns[digit][id] = 0;
    for (uint i = 0; i < each; i++) columns[keys[first + i * 128 + id] >> shift & 15][id]++;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 16) {
        uint sum = 0;
        for (int i = 0; i < 128; i++) sum += columns[id][i];
        counts[id * get_num_groups(0) + get_group_id(0)] = sum;
    }
}

#define PADDED(i) ((i) + ((i) >> 5))

// An exclusive scan that sweeps up a tree and down again, with eight elements to a work-item.
kernel void scan_tree(global uint4 *data, global uint *totals) {
    local uint tree[PADDED(512)];
    const uint id = get_local_id(0), n = 2 * get_local_size(0);
    data += get_group_id(0) * n;
    uint4 own[2];
    for (int h = 0; h < 2; h++) {
        const uint4 v = data[id + h * n / 2];
        own[h] = (uint4)(0, v.x, v.x + v.y, v.x + v.y + v.z);
        tree[PADDED(id + h * n / 2)] = own[h].w + v.w;
    }
    uint gap = 1;
    for (uint active = n / 2; active > 0; active >>= 1, gap <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active) tree[PADDED(gap * (2 * id + 2) - 1)] += tree[PADDED(gap * (2 * id + 1) - 1)];
    }
    if (id == 0) {
        totals[get_group_id(0)] = tree[PADDED(n - 1)];
        tree[PADDED(n - 1)] = 0;
    }
    for (uint active = 1; active < n; active <<= 1) {
        gap >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < active) {
            const uint left = PADDED(gap * (2 * id + 1) - 1), right = PADDED(gap * (2 * id + 2) - 1), t = tree[left];
            tree[left] = tree[right];
            tree[right] += t;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int h = 0; h < 2; h++) data[id + h * n / 2] = own[h] + tree[PADDED(id + h * n / 2)];
}

// Each work-item finds where its diagonal cuts the merge of two sorted lists, and merges eight keys from there.
kernel void merge_lists(global uint *out, global const uint *a, global const uint *b, int n) {
    const int diagonal = get_global_id(0) * 8;
    int i = max(0, diagonal - n), high = min(diagonal, n);
    while (i < high) {
        const int middle = (i + high) >> 1;
        if (a[middle] <= b[diagonal - 1 - middle]) i = middle + 1; else high = middle;
    }
    for (int k = 0, j = diagonal - i; k < 8; k++)
        out[diagonal + k] = j >= n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

void add_float(volatile global float *to, float value) {
    uint seen = as_uint(*to), expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg((volatile global uint *)to, expected, as_uint(as_float(expected) + value));
    } while (seen != expected);
}

// Particles share their charge among the four nearest points of a mesh.
kernel void deposit(global float *mesh, global const float4 *particles, int side) {
    const float4 p = particles[get_global_id(0)];
    const float2 place = p.xy * (side - 1), corner = floor(place), far = place - corner, near = 1 - far;
    const int at = (int)corner.y * side + (int)corner.x;
    add_float(mesh + at, p.w * near.x * near.y);
    add_float(mesh + at + 1, p.w * far.x * near.y);
    add_float(mesh + at + side, p.w * near.x * far.y);
    add_float(mesh + at + side + 1, p.w * far.x * far.y);
}

// The count, the sum and the extremes of each of 64 keys, first in local memory.
kernel void group_by(global uint *table, global const uchar *keys, global const ushort *values, uint n) {
    local uint own[4][64];
    const uint id = get_local_id(0);
    own[id / 64][id % 64] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) {
        const uint key = keys[i] & 63, value = values[i];
        atomic_inc(&own[0][key]);
        atomic_add(&own[1][key], value);
        atomic_max(&own[2][key], value);
        atomic_max(&own[3][key], ~value);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 128) atomic_add(table + id, own[id / 64][id % 64]);
    else atomic_max(table + id, own[id / 64][id % 64]);
}

// The joint histogram of two images, straight in global memory.
kernel void joint_histogram(global uint *bins, global const uchar4 *first, global const uchar4 *second) {
    const uint4 a = convert_uint4(first[get_global_id(0)]), b = convert_uint4(second[get_global_id(0)]);
    const uint4 at = a / 4 * 64 + (a + b) / 8;
    atomic_inc(bins + at.x);
    atomic_inc(bins + at.y);
    atomic_inc(bins + at.z);
    atomic_inc(bins + at.w);
}
