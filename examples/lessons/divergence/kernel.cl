kernel void scramble(global uint *out) {
    uint i = get_global_id(0), x = i;
    if (i % 2 == 0)
        for (int n = 0; n < 8; n++) x = x * x + 3;
    else
        for (int n = 0; n < 8; n++) x = (x + 5) ^ 9;
    out[i] = x;
}
