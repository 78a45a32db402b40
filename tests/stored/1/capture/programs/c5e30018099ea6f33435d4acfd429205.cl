kernel void sum(global int *total, global const int *values) {
    atomic_add(total, values[get_global_id(0)]);
}

kernel void show(global const int *total) {
    printf("total %d\n", *total);
}
