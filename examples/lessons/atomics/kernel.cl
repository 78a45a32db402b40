// Sums a 16×16 multiplication table, a row for each work-item.
kernel void table(global int *total) {
    int row = get_global_id(0), mine = 0;
    for (int column = 0; column < 16; column++)
        atomic_add(total, row * column);
    atomic_add(total, mine);
}
