"""Micro cases for the paths to memory, for start-up, and for control flow."""

from collections.abc import Iterator

import numpy as np
from case import Argument, Case, bits, zeros
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint32 as u32

K, M = 1 << 10, 1 << 20
UNITS = 132
LINE = 128

# name: (type, its bytes, lanes together, bytes between runs of lanes)
SHAPES = {
    "words": ("uint", 4, 32, 128),
    "quads": ("uint4", 16, 32, 512),
    "word_a_sector": ("uint", 4, 1, 32),
    "word_a_line": ("uint", 4, 1, 128),
    "sector_a_line": ("uint", 4, 8, 128),
    "skewed_lines": ("uint", 4, 1, 132),
    "pairs": ("uint2", 8, 32, 256),
    "broadcast": ("uint", 4, 1, 0),
}


def pattern(name: str, access: str, shape: str, groups: int, window: int, rounds: int) -> Case:
    """Warps of groups of 1,024 walk through `window` bytes, eight accesses a round."""
    kind, size, together, apart = SHAPES[shape]
    span = -(-max(32 // together * apart, LINE) // LINE) * LINE
    warp_step, items = 8 * span, groups * K
    # An odd number of steps a round takes each warp through the whole window.
    sizes = [u32(together), *(u32(n // size) for n in (apart, warp_step, warp_step * (32 * groups + 1)))]
    words = (window + 9 * span) // 4

    def args() -> list[Argument]:
        buffers: list[Argument] = [zeros(items * size // 4, u32), bits(words)]
        return [*(buffers if access == "read" else [zeros(words, u32)]), *sizes, u32(window // size - 1), i32(rounds)]

    return Case(f"micro/path/{name}_{access}_{shape}", "paths.cl", f"{access}_pattern", (items,), (K,), args,
                f"-DT={kind} -DGAP={span // size}")


def paths() -> Iterator[Case]:
    for shape in SHAPES:
        yield pattern("l1", "read", shape, 1, 32 * K, 64)
    for shape in list(SHAPES)[:5]:
        rounds = 16 if shape == "word_a_line" else 64
        yield pattern("unit_l2", "read", shape, 1, M, 4 * rounds)
        yield pattern("unit_dram", "read", shape, 1, 32 * M, rounds // 2)
        yield pattern("unit_l2", "write", shape, 1, M, rounds)
        yield pattern("chip_l2", "read", shape, UNITS, 8 * M, rounds // 4)
        yield pattern("chip_l2", "write", shape, UNITS, 8 * M, rounds // 8)
    for level, step, mask in (("l1", 0, K - 1), ("l2", K, 256 * K - 1)):
        for lines in (1, 4, 32):
            def args(lines: int = lines, step: int = step, mask: int = mask) -> list[Argument]:
                sizes = (32 // lines, 32, step * lines // 32, mask)
                return [zeros(32, u32), np.zeros(mask + 1, u32), *map(u32, sizes), i32(32 * K // lines)]

            yield Case(f"micro/path/{level}_latency_{lines}_lines", "paths.cl", "dependent_reads", (32,), (32,), args,
                       "-DT=uint -DGAP=1")
    yield Case("micro/path/atomic_latency_spread", "paths.cl", "dependent_atomics", (1,), (1,),
               lambda: [zeros(64 * K, u32), u32(K + 32), u32(64 * K - 1), i32(16 * K)], "-DT=uint -DGAP=1")


def startup() -> Iterator[Case]:
    def case(name: str, kernel: str, groups: int, size: int, *args: Argument, steps: int = 4) -> Case:
        kind = f32 if kernel in ("straight_line", "take_turns") else u32
        return Case(f"micro/{name}", "startup.cl", kernel, (groups * size,), (size,),
                    lambda: [zeros(groups * size, kind), *args], f"-DSTEPS={steps}")

    for groups in (1, UNITS):
        yield case(f"startup/store_{groups}", "store_once", groups, 32, u32(7))
        yield case(f"startup/load_and_store_{groups}", "load_and_store", groups, 32)
        for steps in (64, 256, 1024, 4096):
            yield case(f"startup/code_{steps}_{groups}", "straight_line", groups, 32, f32(0.5), steps=steps)
    for size, rounds, stores in ((32, 1, 0), (32, 32, 0), (32, 32, 1), (256, 32, 0)):
        yield case(f"dispatch/turns_{size}x{rounds}{'_stores' * stores}", "take_turns", UNITS * 5 * 32, size,
                   f32(0.5), i32(rounds), i32(stores))
    for size in (32, 128, 256, 1024):
        yield case(f"barrier/alone_{size}", "only_barriers", 1, size, i32(2048))
    for takers in (0, 16, 32):
        yield case(f"diverge/takers_{takers}", "branches", 1, 32, u32(takers), i32(1), i32(1024))
    for stride in (2, 32):
        yield case(f"local/atomic_stride_{stride}", "local_atomic_banks", 1, K, u32(stride), i32(256))
