// A producer and a consumer that run at once, joined by a pipe.

kernel void produce(write_only pipe int numbers, int each) {
    for (int sent = 0; sent < each;) {
        int number = get_global_id(0) * each + sent;
        if (write_pipe(numbers, &number) == 0)
            sent++;
    }
}

kernel void consume(read_only pipe int numbers, global int *total, int each) {
    int sum = 0;
    for (int received = 0, number; received < each;) {
        if (read_pipe(numbers, &number) == 0) {
            sum += number;
            received++;
        }
    }
    atomic_add(total, sum);
}
