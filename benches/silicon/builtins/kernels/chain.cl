// A chain of STEP on values of type T. The multiply-add keeps the argument near `centre`.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void chain(global T *data, int rounds, T scale, T centre) {
    T x = data[get_global_id(0)] * scale + centre;
    T other;
    int exponent;
#pragma unroll 1
    for (int r = 0; r < rounds; r++) {
#pragma unroll
        for (int i = 0; i < 4; i++) x = (STEP) * scale + centre;
    }
    data[get_global_id(0)] = x;
}
