// Phrases that move data, each alone in a loop. `at` is the work-item's own place in `data` for the trip.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define PHRASE(name, ...) \
    kernel void phrase_##name(global uint *out, global uint *data, global const uint *table, int trips) { \
        local uint tile[1024] __attribute__((aligned(8))); \
        int l = get_local_id(0), size = get_local_size(0), g = get_global_id(0); \
        uint sum = 0; \
        for (int k = l; k < 1024; k += 256) tile[k] = k; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        _Pragma("unroll 1") for (int i = 0; i < trips; i++) { \
            int at = i % 2 * get_global_size(0) + g; \
            __VA_ARGS__; \
        } \
        barrier(CLK_LOCAL_MEM_FENCE); \
        out[g] = sum + tile[l]; \
    }

#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE)

typedef struct {
    uint words[6];
} Record;

constant int OFFSETS[8] = {-3, 5, 8, 1, -7, 2, 4, 9};

PHRASE(nothing, sum += at)
PHRASE(store, data[at] = i)
PHRASE(global_barrier, data[at] = i; barrier(CLK_GLOBAL_MEM_FENCE); sum += data[at ^ 32])
PHRASE(global_fence, data[at] = i; mem_fence(CLK_GLOBAL_MEM_FENCE))
PHRASE(write_fence, data[at] = i; write_mem_fence(CLK_GLOBAL_MEM_FENCE))
PHRASE(local_fence, tile[l] += i; mem_fence(CLK_LOCAL_MEM_FENCE))
PHRASE(volatile_local, volatile local uint *v = tile + l; v[0] += v[256]; v[0] += v[512])
PHRASE(volatile_global, sum += ((volatile global const uint *)table)[l + i])
PHRASE(group_copy, event_t e = async_work_group_copy(tile, table + 64 * i, 512, 0); wait_group_events(1, &e);
       sum += tile[l ^ 32]; LOCAL_BARRIER)
PHRASE(strided_fill, for (int k = l; k < 512; k += size) tile[k] = table[k + i]; LOCAL_BARRIER;
       sum += tile[l ^ 32]; LOCAL_BARRIER)
PHRASE(tree, for (int s = size / 2; s > 0; s >>= 1) { if (l < s) tile[l] += tile[l + s]; LOCAL_BARRIER; })
PHRASE(leader, if (l == 0) for (int k = 1; k < size / 4; k++) tile[0] += tile[k]; LOCAL_BARRIER)
PHRASE(local_maximum, atomic_max(tile + l % 16, at))
PHRASE(local_exchange, sum += atomic_xchg(tile + l, i))
PHRASE(local_swap, uint old; local uint *p = tile + l / 4;
       do old = *(volatile local uint *)p; while (atomic_cmpxchg(p, old, old + 3) != old))
PHRASE(local_wide_sum, local ulong *totals = (local ulong *)tile + 256; if (i == 0 && l < 64) totals[l] = 0; LOCAL_BARRIER;
       atom_add(totals + l % 64, 3); LOCAL_BARRIER; sum += totals[l % 64])
PHRASE(wide_sum, atom_add((global ulong *)data + g / 2, 3))
PHRASE(minimum, atomic_min(data + at, i))
PHRASE(record, Record r = ((global const Record *)table)[l + i]; sum += r.words[0] + r.words[5])
PHRASE(record_copy, if (i < 2) ((global Record *)data)[g] = ((global const Record *)table)[l + i])
PHRASE(own_table, const int d[8] = {-3, 5, 8, 1, -7, 2, 4, 9}; sum += d[(l + i) % 8])
PHRASE(own_table_in_step, int d[8] = {-3, 5, 8, 1, -7, 2, 4, 9}; sum += l * d[i % 8])
PHRASE(own_long_table, const int d[32] = {7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 9, [31] = 3}; sum += d[(l + i) % 32])
PHRASE(shared_table, sum += OFFSETS[(l + i) % 8])
PHRASE(shuffle, uint4 v = shuffle((uint4)(l, i, at, sum), (uint4)(l, l + 1, i, at)); sum += v.x ^ v.y ^ v.w)
PHRASE(vector_element, uint4 v = (uint4)(l, i, at, sum); sum += ((uint *)&v)[(l + i) % 4])
PHRASE(bytes, uchar4 v = vload4(l + i, (global const uchar *)table); sum += v.x + v.y * v.z + v.w)
PHRASE(search, int k = l % 8; while (k < 16 && table[k + i] != l) k++; sum += k)
PHRASE(window, for (int k = max(l - 3, 0); k <= min(l + 3, size - 1); k++) sum += table[k + i])
PHRASE(skipping, for (int k = -3; k <= 3; k++) { if (l + k < 0 || l + k >= size) continue; sum += table[l + k + i]; })
