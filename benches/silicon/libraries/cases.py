"""Kernels in the manner of libraries, tuners and frameworks. They come in threes of a kind, and the last of each
three is held out: nothing is fitted to it."""

import numpy as np
from case import Argument, Arguments, Case, Output, below, bits, defines, floats, zeros
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import int64 as i64
from numpy import uint8 as u8
from numpy import uint16 as u16
from numpy import uint32 as u32
from numpy import uint64 as u64

K, M = 1 << 10, 1 << 20
UNITS = 132
Size = int | tuple[int, int]


def case(
    name: str, file: str, items: Size, group: Size, args: Arguments, options: str = "", warm: bool = False
) -> Case:
    sizes = [size if isinstance(size, tuple) else (size,) for size in (items, group)]
    return Case(name, f"{file}.cl", name.partition("/")[2], sizes[0], sizes[1], args, options, warm=warm)


def gemm(name: str, size: int, depth: int, tile: int, group: tuple[int, int], **macros: object) -> Case:
    real = f64 if macros["T"] == "double" else f32
    macros |= {"TILE_M": tile, "TILE_N": tile, "ITEMS_M": group[0], "ITEMS_N": group[1]}

    def args() -> list[Argument]:
        factors = (floats(size * depth, seed, dtype=real) for seed in (0, 1))
        return [zeros(size * size, real), *factors, i32(size), i32(depth), real(2), real(0)]

    items = (size // tile * group[0], size // tile * group[1])
    return Case(name, "gemm.cl", "gemm", items, group, args, defines(**macros))


def octets(count: int, seed: int = 0) -> np.ndarray:
    return bits(count // 4, seed).view(u8)


def roots_of_unity(n: int) -> np.ndarray:
    return np.exp(-2j * np.pi * np.arange(n) / n).astype(np.complex64).view(f32)


def box_tree(levels: int) -> np.ndarray:
    """Boxes in heap order, which halve a square along each axis in turn."""
    boxes = np.zeros((2**levels, 4), i32)
    boxes[1] = 0, 0, 65535, 65535
    for level in range(1, levels):
        own, axis = boxes[2**level : 2 ** (level + 1)], level % 2
        own[:] = np.repeat(boxes[2 ** (level - 1) : 2**level], 2, axis=0)
        own[0::2, axis + 2] = own[1::2, axis] = (own[0::2, axis] + own[0::2, axis + 2]) // 2
    return boxes.ravel()


def padded_rows(rows: int, longest: int) -> list[Argument]:
    n = rows * longest
    near = (np.arange(n) + np.arange(n) // rows * 300 + below(n, 8)) % rows
    columns = np.where(np.arange(n) // rows < np.tile(below(rows, 8, 1), longest) + longest - 7, near, -1)
    values, x = floats(n, 2, dtype=f64), floats(rows, 3, dtype=f64)
    return [zeros(rows, f64), columns.astype(i32), values, x, i32(rows), i32(longest)]


def tridiagonal(systems: int, n: int) -> list[Argument]:
    size = systems * n
    return [Output(floats(size)), floats(size, 1), floats(size, 2, 3, 4), floats(size, 3), i32(n)]


def permuted(batch: int, channels: int, pixels: int) -> list[Argument]:
    n, layout = batch * channels * pixels, [batch, channels * pixels, 0, pixels, 1, 0, channels, pixels, 1]
    return [zeros(n), floats(n, 0, -2, 2), floats(channels, 1), np.array(layout, i64), i32(3), i64(n)]


def pooled(planes: int, side: int) -> list[Argument]:
    n = planes * (side // 2) ** 2
    return [zeros(n), zeros(n, i32), floats(planes * side**2), *map(i32, (n, side, side // 2, 3, 2, 1))]


CASES = [
    gemm("library/gemm_staged", 1408, 256, 128, (16, 16), T="float", WIDTH=4, DEPTH=16, STAGED=1),
    gemm("library/gemm_direct", 768, 256, 32, (8, 8), T="double", WIDTH=2, DEPTH=8, STAGED=0),
    case(
        "held_out/attention",
        "algebra",
        32 * K,
        128,
        lambda: [zeros(512 * K), floats(512 * K), floats(128 * K, 1), floats(128 * K, 2), i32(128)],
    ),
    case(
        "library/gemv_columns",
        "algebra",
        8 * K,
        128,
        lambda: [zeros(8100), floats(8100 * 1050), floats(1050, 1), i32(8100), i32(1050), i32(1)],
    ),
    case("library/cholesky", "algebra", 64 * K, 128, lambda: [Output(floats(36 * 64 * K, dtype=f64))]),
    case(
        "held_out/gemm_bytes",
        "algebra",
        (128, 512),
        (32, 4),
        lambda: [zeros(256 * K, u8), octets(128 * K), octets(128 * K, 1), i32(256)],
    ),
    case(
        "library/dot_product",
        "algebra",
        32 * K,
        256,
        lambda: [zeros(128, f64), floats(2_000_003, dtype=f64), floats(2_000_003, 1, dtype=f64), u64(2_000_003)],
    ),
    case("library/tridiagonal", "algebra", 16 * K, 64, lambda: tridiagonal(16 * K, 100)),
    case("held_out/spmv_padded", "algebra", UNITS * 512, 256, lambda: padded_rows(100_000, 16), warm=True),
    case("library/fft_radix_8", "signals", 256 * K, 64, lambda: [Output(floats(4 * M, 0, -1, 1)), roots_of_unity(512)]),
    case(
        "library/fft_pass",
        "signals",
        128 * K,
        128,
        lambda: [zeros(2 * M, f64), floats(2 * M, 0, -1, 1, f64), u32(512)],
        "-DCOMPLEX=double2",
    ),
    case(
        "held_out/dct",
        "signals",
        512 * K,
        128,
        lambda: [zeros(4 * M, u16), octets(4 * M), (below(64, 30) + 2).astype(u16), i32(2048)],
    ),
    case("library/count_digits", "primitives", 64 * K, 128, lambda: [zeros(8 * K, u32), bits(4 * M), u32(64), u32(8)]),
    case("library/scan_tree", "primitives", 512 * K, 256, lambda: [Output(below(4 * M, 100)), zeros(2 * K, u32)]),
    case(
        "held_out/merge_lists",
        "primitives",
        256 * K,
        128,
        lambda: [zeros(2 * M, u32), np.sort(bits(M)), np.sort(bits(M, 1)), i32(M)],
    ),
    case(
        "library/sponge",
        "hashes",
        48 * K,
        128,
        lambda: [Output(bits(384 * K).view(u64)), bits(48, 1).view(u64), i32(24)],
    ),
    case("library/min_hash", "hashes", 64 * K, 256, lambda: [zeros(512 * K, u64), bits(M), i32(16), u64(2**61 - 1)]),
    case("held_out/asian_option", "hashes", 100_096, 128, lambda: [zeros(100_096), u32(7), i32(32), f32(0), f32(0.02)]),
    case("library/table_cipher", "hashes", 32 * K, 128, lambda: [Output(bits(128 * K)), bits(40, 1), i32(10)]),
    case(
        "library/median",
        "signals",
        (1280, 720),
        (16, 16),
        lambda: [zeros(1270 * 715 * 4, u8), octets(1270 * 715 * 4), i32(1270), i32(715)],
    ),
    case(
        "held_out/match_blocks",
        "signals",
        (512, 384),
        (16, 16),
        lambda: [zeros(32 * 24, u32), octets(528 * 400), octets(528 * 400, 1), i32(528)],
    ),
    case(
        "library/query_tree",
        "searches",
        64 * K,
        128,
        lambda: [zeros(64 * K, u32), box_tree(15), below(128 * K, 65536), i32(300), i32(2**14)],
    ),
    case("library/interpret", "searches", 64 * K, 128, lambda: [zeros(64 * K, u32), octets(2 * M), i32(32)]),
    case("held_out/queens", "searches", 100_032, 64, lambda: [zeros(100_032, u32), i32(10)]),
    case("library/deposit", "primitives", 128 * K, 256, lambda: [zeros(M), floats(512 * K), i32(K)]),
    case(
        "library/group_by",
        "primitives",
        UNITS * K,
        256,
        lambda: [zeros(256, u32), octets(2 * M), bits(M, 1).view(u16), u32(2 * M)],
    ),
    case(
        "held_out/joint_histogram",
        "primitives",
        128 * K,
        256,
        lambda: [zeros(4 * K, u32), bits(128 * K), bits(128 * K, 1)],
    ),
    case(
        "library/wave",
        "physics",
        (256, 256),
        (32, 8),
        lambda: [Output(floats(264**2 * 48)), floats(264**2 * 48, 1), floats(5, 2), i32(256), i32(40)],
    ),
    case(
        "library/reactions", "physics", 32 * K, 128, lambda: [Output(floats(72 * 32 * K, dtype=f64)), i32(8), f64(0.01)]
    ),
    case(
        "held_out/hop",
        "physics",
        64 * K,
        128,
        lambda: [zeros(6 * 64 * K, f64), floats(6 * 64 * K, dtype=f64), floats(72 * 64 * K, 1, dtype=f64), i32(16)],
    ),
    case("library/strided_gelu", "tensors", 256 * K, 256, lambda: permuted(12, 96, 28 * 28)),
    case(
        "library/layer_norm",
        "tensors",
        3000 * 128,
        128,
        lambda: [zeros(3000 * 1000), floats(3000 * 1000, dtype=np.float16), floats(1000, 1), i32(1000)],
        warm=True,
    ),
    case("held_out/max_pool", "tensors", 2952 * 256, 256, lambda: pooled(250, 110)),
]
