// Each work-item writes a column of a tile, and then sums a row.
kernel void row_sums(global int *out) {
    local int tile[4][4];
    int i = get_local_id(0), sum = 0;
    for (int row = 0; row < 4; row++) tile[row][i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int column = 0; column < 4; column++) sum += tile[i][column];
    out[i] = sum;
}
