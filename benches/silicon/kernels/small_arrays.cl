// A private array of SIZE elements, with an index that only the run knows.
kernel void small_array(global T *out, int trips) {
    int l = get_local_id(0);
    T v[SIZE], sum = 0;
    for (int k = 0; k < SIZE; k++) v[k] = l * k + trips;
#pragma unroll 1
    for (int i = 0; i < trips; i++) {
        uint at = (uint)(l + i) % 64 * SIZE / 64;
        STEP;
    }
    for (int k = 0; k < SIZE; k++) sum += v[k];
    out[get_global_id(0)] = sum;
}
