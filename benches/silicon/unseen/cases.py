"""Applications that were recorded before the model was tuned, to estimate its error on kernels it has not seen."""

import numpy as np
from case import Argument, Case, Output, below, bits, floats, sparse_rows, zeros
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import uint8 as u8
from numpy import uint32 as u32

K, M = 1 << 10, 1 << 20


def letters(count: int, alphabet: int, seed: int = 0) -> np.ndarray:
    return below(count, alphabet, seed).astype(u8)


def edges(count: int, nodes: int) -> list[Argument]:
    distance = below(nodes, 1000)
    ends = np.stack((np.sort(below(count, nodes, 1)), below(count, nodes, 2)), axis=1).ravel()
    return [Output(distance.copy()), distance, ends, below(count, 500, 3)]


def sorted_neighbours(nodes: int, degree: int) -> np.ndarray:
    near = np.arange(nodes, dtype=u32)[:, None] + below(nodes * degree, 256).reshape(nodes, degree)
    return np.sort(near % u32(nodes), axis=1).ravel()


def hash_table(slots: int) -> np.ndarray:
    """Three slots in five are taken."""
    return np.stack((bits(slots) * (below(slots, 5, 1) < 3), bits(slots, 2)), axis=1).ravel()


CASES = [
    Case(
        "unseen/jacobi_3d",
        "grids.cl",
        "jacobi_3d",
        (384, 384),
        (32, 4),
        lambda: [zeros(384 * 384 * 40), floats(384 * 384 * 40), i32(384), i32(384), i32(40)],
    ),
    Case(
        "unseen/sobel",
        "grids.cl",
        "sobel",
        (2048, 1536),
        (32, 8),
        lambda: [zeros(3 * M, u8), letters(3 * M, 64), i32(2048), i32(1536)],
    ),
    Case("unseen/fir", "grids.cl", "fir", (M,), (256,), lambda: [zeros(M), floats(M + 64), floats(64, 1), i32(63)]),
    Case(
        "unseen/conv_layer",
        "grids.cl",
        "conv_layer",
        (128, 128, 24),
        (32, 4, 1),
        lambda: [zeros(128 * 128 * 24), floats(130 * 130 * 16), floats(24 * 16 * 9, 1, -0.5, 1), i32(16)],
    ),
    Case(
        "unseen/lattice",
        "grids.cl",
        "lattice",
        (K, K),
        (128, 1),
        lambda: [zeros(9 * M), floats(9 * M, 0, 0.5, 1), f32(0.8)],
    ),
    Case(
        "unseen/page_rank",
        "graphs.cl",
        "page_rank",
        (256 * K,),
        (256,),
        lambda: [zeros(256 * K), *sparse_rows(256 * K, 11, 256 * K), floats(256 * K, 3)],
    ),
    Case("unseen/relax_edges", "graphs.cl", "relax_edges", (2 * M,), (256,), lambda: edges(2 * M, 256 * K)),
    Case(
        "unseen/triangles",
        "graphs.cl",
        "triangles",
        (512 * K,),
        (128,),
        lambda: [zeros(512 * K, u32), sorted_neighbours(32 * K, 16), u32(16)],
    ),
    Case(
        "unseen/lennard_jones",
        "graphs.cl",
        "lennard_jones",
        (64 * K,),
        (128,),
        lambda: [zeros(64 * K, f64), floats(256 * K, dtype=f64), below(2 * M, 512, 1), i32(32)],
    ),
    Case("unseen/radix_split", "keys.cl", "radix_split", (512 * K,), (256,), lambda: [Output(bits(512 * K)), i32(4)]),
    Case(
        "unseen/insertion_sort",
        "keys.cl",
        "insertion_sort",
        (64 * K,),
        (128,),
        lambda: [Output(bits(20 * 64 * K)), i32(20)],
    ),
    Case(
        "unseen/compact",
        "keys.cl",
        "compact",
        (3 * M,),
        (256,),
        lambda: [zeros(M, u32, ordered=False), zeros(8, u32), bits(3 * M), u32(1 << 30)],
    ),
    Case(
        "unseen/hash_probe",
        "keys.cl",
        "hash_probe",
        (M,),
        (256,),
        lambda: [zeros(M, u32), hash_table(4 * M), bits(M, 3), u32(4 * M - 1)],
    ),
    Case("unseen/sha1", "keys.cl", "sha1", (384 * K,), (128,), lambda: [zeros(384 * K, u32), bits(6 * M)]),
    Case(
        "unseen/edit_distance",
        "tables.cl",
        "edit_distance",
        (128 * K,),
        (128,),
        lambda: [zeros(128 * K, u32), letters(24 * 128 * K, 4), letters(16, 4, 1), i32(24)],
    ),
    Case(
        "unseen/shortest_paths",
        "tables.cl",
        "shortest_paths",
        (2048, 2048),
        (16, 16),
        lambda: [Output(below(4 * M, 1000)), i32(77)],
    ),
    Case(
        "unseen/cheapest_descent",
        "tables.cl",
        "cheapest_descent",
        (64 * K,),
        (128,),
        lambda: [zeros(64 * K, i32), below(4 * M, 10), i32(64)],
    ),
    Case("unseen/crc32", "tables.cl", "crc32", (256 * K,), (256,), lambda: [zeros(256 * K, u32), bits(6 * M), i32(24)]),
    Case(
        "unseen/grade_colours",
        "tables.cl",
        "grade_colours",
        (512 * K,),
        (256,),
        lambda: [zeros(2 * M), letters(2 * M, 256), floats(4 * 17**3, 1)],
    ),
    Case(
        "unseen/random_walk",
        "tables.cl",
        "random_walk",
        (128 * K,),
        (256,),
        lambda: [zeros(128 * K), bits(128 * K), i32(32)],
    ),
]
