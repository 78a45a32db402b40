kernel void twice(global int *out, global const int *in, local int *scratch) {
    int i = get_global_id(0);
    out[i] = 2 * in[i];
}
