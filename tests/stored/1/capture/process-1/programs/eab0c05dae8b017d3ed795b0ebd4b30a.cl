kernel void send(write_only pipe int p, read_only image2d_t picture, sampler_t s) {
    int x = read_imagei(picture, s, (int2)(get_global_id(0), 1)).x;
    while (write_pipe(p, &x));
}
kernel void take(read_only pipe int p, global int *sum) { int x; while (read_pipe(p, &x)); atomic_add(sum, x); }
kernel void follow(global ulong *links) { printf("sum %d\n", *(global int *)links[0]); links[1] = 0; }