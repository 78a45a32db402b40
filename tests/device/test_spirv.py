"""A SPIR-V module computes what the OpenCL C that it came from does."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from host import ints

TOUR = Path(__file__).parents[2] / "frontend/tests/kernels/tour"


@pytest.fixture
def programs(host):
    module = cl.Program(host.context, TOUR.with_suffix(".spv").read_bytes()).build()
    return host.build(TOUR.with_suffix(".cl").read_text(), "-cl-std=CL2.0"), module


def test_structs_loops_and_conversions(host, programs):
    weights = np.array([(3, (0.5, 90, -7))], np.dtype([("tag", "i1"), ("weights", "3f4")], align=True))[0]
    found = []
    for program in programs:
        out, data = host.buffer(np.zeros(64, "f4")), host.buffer(np.arange(0, 256, 4, dtype="u1"))
        cl.Kernel(program, "numbers")(host.queue, (16,), (8,), out, data, weights, np.int32(7))
        found.append(host.read(out, "f4"))
    assert found[0] == found[1] and len(set(found[0])) > 16


def test_collectives_and_program_scope_variables(host, programs):
    sums = np.arange(63, -1, -1).cumsum()
    for program in programs:
        kernel = cl.Kernel(program, "together")
        for launches in (1, 3):
            out = host.buffer(ints(65) + np.arange(65, dtype="i4"))
            kernel(host.queue, (64,), (64,), out, cl.LocalMemory(256))
            assert host.read(out) == [*(sums + sums[1] + 1), launches]
