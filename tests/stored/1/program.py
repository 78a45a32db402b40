"""The program behind `capture` and `stats.json`. Its two processes use every kind of entry and argument."""

import os

import numpy as np
import pyopencl as cl
from host import Host, ints

TABLES = """global int calls;
constant int weights[4] = {3, 1, 4, 1}, shifts[4] = {5, 9, 2, 6};
kernel void weigh(global int *v, int by, local int *tile) {
    int i = get_local_id(0);
    tile[i] = v[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    v[i] = tile[7 - i] * weights[i & 3] + by * shifts[i & 3];
    if (i == 0) printf("call %d gives %d\\n", ++calls, v[0]);
}"""

OBJECTS = """kernel void send(write_only pipe int p, read_only image2d_t picture, sampler_t s) {
    int x = read_imagei(picture, s, (int2)(get_global_id(0), 1)).x;
    while (write_pipe(p, &x));
}
kernel void take(read_only pipe int p, global int *sum) { int x; while (read_pipe(p, &x)); atomic_add(sum, x); }
kernel void follow(global ulong *links) { printf("sum %d\\n", *(global int *)links[0]); links[1] = 0; }"""

if os.fork() == 0:
    host = Host()
    weigh, values = host.build(TABLES).weigh, host.buffer(np.arange(8, dtype="i4"))
    for by in (1, 2):
        weigh(host.queue, (8,), (8,), values, np.int32(by), cl.LocalMemory(32))
    host.read(values)
else:
    os.wait()
    host = Host()
    program, pipe, other = host.build(OBJECTS), host.pipe(2), host.new_queue()
    total = cl.csvm_empty(host.context, 1, "i4")
    cl.enqueue_copy(host.queue, cl.SVM(total), ints(1))
    picture = cl.image_from_array(host.context, np.arange(4, dtype="i4").reshape(2, 2), 1)
    sampler = cl.Sampler(host.context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    taken = program.take(other, (4,), (4,), pipe, cl.SVM(total))
    other.flush()
    program.send(host.queue, (4,), (4,), pipe, picture, sampler).wait()
    taken.wait()
    picture.release()
    program.follow(host.queue, (1,), (1,), host.buffer(np.uint64([total.ctypes.data]))).wait()
