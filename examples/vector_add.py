"""An ordinary PyOpenCL program. Try `warploom run -- python3 examples/vector_add.py`."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void add(global float *sums, global const float *a, global const float *b) {
    size_t i = get_global_id(0);
    sums[i] = a[i] + b[i];
}
"""


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    a, b, sums = np.random.default_rng(0).random((3, 1 << 20), np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (sums, a, b)]

    launch = cl.Program(context, SOURCE).build().add(queue, a.shape, (256,), *buffers)
    cl.enqueue_copy(queue, sums, buffers[0])

    np.testing.assert_array_equal(sums, a + b)
    print(f"{queue.device.name}: {a.size} sums in {launch.profile.end - launch.profile.start} ns")


if __name__ == "__main__":
    main()
