"""A short way to launch kernels through PyOpenCL, for tests and for the programs that they start."""

import os
from typing import Any

import numpy as np
import pyopencl as cl

Sizes = int | tuple[int, ...] | None

# Lets the same tests run again with, say, -cl-opt-disable.
EXTRA_OPTIONS = os.environ.get("TEST_BUILD_OPTIONS", "")


def axes(sizes: Sizes) -> Any:
    return (sizes,) if isinstance(sizes, int) else sizes


class Host:
    """A context and a profiling queue on the first device."""

    def __init__(self) -> None:
        self.device = cl.get_platforms()[0].get_devices()[0]
        self.context = cl.Context([self.device])
        self.queue = self.new_queue()

    def new_queue(self, properties: Any = 0) -> cl.CommandQueue:
        properties |= cl.command_queue_properties.PROFILING_ENABLE
        return cl.CommandQueue(self.context, properties=properties)

    def build(self, source: str, options: str = "-cl-std=CL3.0") -> cl.Program:
        return cl.Program(self.context, source).build(f"{options} {EXTRA_OPTIONS}")

    def kernel(self, source: str, options: str = "-cl-std=CL3.0") -> cl.Kernel:
        """The kernel `k` of a source."""
        return cl.Kernel(self.build(source, options), "k")

    def buffer(self, contents: np.ndarray) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=contents)

    def pipe(self, capacity: int, packet_bytes: int = 4) -> cl.Pipe:
        return cl.Pipe(self.context, cl.mem_flags.READ_WRITE, packet_bytes, capacity, ())

    def read(self, buffer: cl.Buffer, dtype: Any = "i4") -> Any:
        found = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
        cl.enqueue_copy(self.queue, found, buffer)
        return found.tolist()

    def run(
        self, source: str, items: Sizes, group: Sizes, *args: Any, options: str = "-cl-std=CL3.0", offset: Sizes = None
    ) -> Any:
        """Launches kernel `k`, updates the arrays among its arguments, and returns the first as a list."""
        values = [self.buffer(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        self.kernel(source, options)(self.queue, axes(items), axes(group), *values, global_offset=axes(offset))
        for arg, value in zip(args, values, strict=True):
            if isinstance(arg, np.ndarray):
                cl.enqueue_copy(self.queue, arg, value)
        return args[0].tolist()


def ints(count: int) -> np.ndarray:
    return np.zeros(count, np.int32)


def nanoseconds(event: cl.Event) -> int:
    event.wait()
    return int(event.profile.end - event.profile.start)
