// Divides by a value that the loop does not change, in every trip or only where CONDITION holds, which is always.
kernel void divide(global T *out, T base, int trips) {
    T x = get_global_id(0), divisor = base + get_local_id(0), sum = 0;
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {
        x += 977;
        if (CONDITION) sum += x / divisor;
    }
    out[get_global_id(0)] = sum;
}
