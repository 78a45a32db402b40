"""Random kernels must compute what the host's C compiler does. RANDOM_KERNELS sets how many are tried."""

import ctypes
import os
import subprocess

import numpy as np
import pyopencl as cl
import pytest
import random_vector_kernels as vectors
from random_kernels import HOST_PRELUDE, ROW, functions

BATCH, ITEMS, N = 10, 48, 19


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
@pytest.mark.parametrize("first", range(0, int(os.environ.get("RANDOM_KERNELS", 20)), BATCH))
def test_random_kernels_match_the_host(host, tmp_path, first, options):
    seeds = range(first, first + BATCH)
    source = functions(seeds)
    (tmp_path / "items.c").write_text(HOST_PRELUDE + source)
    subprocess.run(["cc", "-w", "-shared", "-fPIC", "items.c", "-o", "items.so"], cwd=tmp_path, check=True)
    reference = ctypes.CDLL(str(tmp_path / "items.so"))
    for seed in seeds:
        source += f"""kernel void k{seed}(global uint *rows, global const uint *in, int n) {{
            item{seed}(rows + {ROW} * get_global_id(0), in, get_global_id(0), n);
        }}"""
    program = host.build(source, f"-w {options}")

    data = np.random.default_rng(first).integers(0, 2**32, 2048, dtype=np.uint32)
    for seed in seeds:
        expected = np.zeros((ITEMS, ROW), np.uint32)
        rows = host.buffer(expected)
        cl.Kernel(program, f"k{seed}")(host.queue, (ITEMS,), (ITEMS,), rows, host.buffer(data), np.int32(N))
        for item, row in enumerate(expected):
            reference[f"item{seed}"](row.ctypes, data.ctypes, item, N)
        assert host.read(rows, "u4") == expected.ravel().tolist(), f"seed {seed}"


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_KERNELS", 20)) // 2))
def test_optimising_changes_nothing_that_a_vector_kernel_computes(host, seed):
    source, items = vectors.Generator(seed).kernel(), 2 * vectors.GROUP
    results = []
    for options in ("-w", "-w -cl-opt-disable"):
        random = np.random.default_rng(seed)
        rows = [random.integers(0, 256, items * vectors.ROW * size, np.uint8) for size in vectors.ELEMENTS.values()]
        totals = np.zeros(4, np.uint32)
        host.run(source, items, vectors.GROUP, *rows, totals, np.uint32(7), options=options)
        results.append([array.tobytes() for array in (*rows, totals)])
    assert results[0] == results[1]
