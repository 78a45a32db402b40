// Stores that follow each other to the same lines.

// Each work-item stores FIELDS words of a record of SIZE, `step` words apart. Between two fields it does the same in
// ARRAYS - 1 other arrays, and takes DELAY dependent steps.
kernel void fields(global uint *out, uint step) {
    uint x = get_global_id(0);
    global uint *record = out + x * SIZE;
#pragma unroll
    for (uint field = 0; field < FIELDS; field++) {
#pragma unroll
        for (uint array = 0; array < ARRAYS; array++) record[array * ITEMS * SIZE + field * step] = x;
#pragma unroll
        for (int i = 0; i < DELAY / 2; i++) x ^= x >> (i % 13 + 1);
    }
}

// The same, but each field is read first.
kernel void updated_fields(global uint *out, uint step) {
    global uint *record = out + get_global_id(0) * SIZE;
#pragma unroll
    for (uint field = 0; field < FIELDS; field++) record[field * step] += field;
}
