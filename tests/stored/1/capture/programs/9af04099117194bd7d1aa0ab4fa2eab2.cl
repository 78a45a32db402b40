global int calls;
constant int weights[4] = {3, 1, 4, 1}, shifts[4] = {5, 9, 2, 6};
kernel void weigh(global int *v, int by, local int *tile) {
    int i = get_local_id(0);
    tile[i] = v[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    v[i] = tile[7 - i] * weights[i & 3] + by * shifts[i & 3];
    if (i == 0) printf("call %d gives %d\n", ++calls, v[0]);
}