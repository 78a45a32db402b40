// Three ways to transpose an n×n matrix, with work-groups of 32×8.

#define TILE 32
#define ROWS 8

// Reads along rows, but writes down columns: each lane's store touches a sector of its own.
kernel void naive(global float *out, global const float *in, int n) {
    int x = get_global_id(0), top = get_group_id(1) * TILE;
    for (int row = get_local_id(1); row < TILE; row += ROWS)
        out[x * n + top + row] = in[(top + row) * n + x];
}

// Turns a tile round in local memory, but reads it down a column, which lies in one bank.
kernel void tiled(global float *out, global const float *in, int n) {
    local float tile[TILE][TILE];
    int x = get_local_id(0), left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (int row = get_local_id(1); row < TILE; row += ROWS)
        tile[row][x] = in[(top + row) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = get_local_id(1); row < TILE; row += ROWS)
        out[(left + row) * n + top + x] = tile[x][row];
}

// One more word in each row spreads a column over all the banks.
kernel void padded(global float *out, global const float *in, int n) {
    local float tile[TILE][TILE + 1];
    int x = get_local_id(0), left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (int row = get_local_id(1); row < TILE; row += ROWS)
        tile[row][x] = in[(top + row) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = get_local_id(1); row < TILE; row += ROWS)
        out[(left + row) * n + top + x] = tile[x][row];
}
