// The producer sends its numbers in a burst, and then has other work to do.
kernel void produce(write_only pipe int numbers, global float *other) {
    for (int sent = 0; sent < 6;)
        if (write_pipe(numbers, &sent) == 0) sent++;
    for (int n = 0; n < 12; n++) other[0] = sqrt(other[0]);
}

kernel void consume(read_only pipe int numbers, global float *total) {
    for (int received = 0, number; received < 6;)
        if (read_pipe(numbers, &number) == 0) {
            *total += sqrt(sqrt(number * number * number * (float)number));
            received++;
        }
}
