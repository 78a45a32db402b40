"""Launches that each stress one part of the chip, to which the costs of energy are fitted."""

import numpy as np
from case import Argument, Case, bits, defines, floats, zeros

UNITS = 132
FULL = UNITS * 1024
DEFAULTS = {"T": "uint", "WORDS": "uint", "STEP": "INTEGER", "LANES": 32, "STRIDE": 1}


def macros(**changed: object) -> str:
    return defines(**(DEFAULTS | changed))


def arithmetic(
    name: str, step: str, kind: str, rounds: int, items: int = FULL, group: int = 256, lanes: int = 32
) -> Case:
    def args() -> list[Argument]:
        dtype = {"uint": np.uint32, "float": np.float32, "double": np.float64}[kind]
        data = bits(items + 3) if kind == "uint" else floats(items + 3, low=-1.5, high=1.5, dtype=dtype)
        return [data, zeros(items, dtype), np.int32(rounds)]

    options = macros(T=kind, STEP=step, LANES=lanes)
    return Case(f"part/{name}", "parts.cl", "arithmetic", (items,), (group,), args, options)


def looping(name: str, kernel: str, rounds: int, items: int = FULL, group: int = 256, stride: int = 1) -> Case:
    def args() -> list[Argument]:
        return [bits(max(items, 4096)), zeros(items, np.uint32), np.int32(rounds)]

    return Case(f"part/{name}", "parts.cl", kernel, (items,), (group,), args, macros(STRIDE=stride))


def streaming(name: str, kernel: str, kib: int, rounds: int, words: int = 4, stride: int = 1) -> Case:
    items, elements = 1 << 17, kib * 256 // words
    # A small table is walked by every warp. A large one is shared out among them.
    step = items * stride if elements > items else 256
    if kernel == "read" and 1024 < kib <= 32 << 10:
        step += 4352 * stride  # So that no compute unit comes back to lines that its L1 has.

    def args() -> list[Argument]:
        sizes = (elements, items) if kernel == "read" else (4096, elements)
        data, out = bits(sizes[0] * words), zeros(sizes[1] * words, np.uint32)
        return [data, out, np.int32(rounds), np.uint32(elements - 1), np.uint32(step)]

    options = macros(WORDS="uint4" if words == 4 else "uint", STRIDE=stride)
    return Case(f"part/{name}", "parts.cl", kernel, (items,), (256,), args, options)


def gather(name: str, kib: int, rounds: int) -> Case:
    def args() -> list[Argument]:
        return [bits(kib * 256), zeros(FULL, np.uint32), np.int32(rounds), np.uint32(kib * 256 - 1)]

    return Case(f"part/{name}", "parts.cl", "gather", (FULL,), (256,), args, macros())


CASES = [
    arithmetic("one_warp", "SQUARE", "float", 1500, items=32, group=32),
    arithmetic("warp_on_a_third", "SQUARE", "float", 1500, items=32 * UNITS // 3, group=32),
    arithmetic("warp_on_each", "SQUARE", "float", 1500, items=32 * UNITS, group=32),
    arithmetic("fp32_4_warps", "SQUARE", "float", 800, items=128 * UNITS, group=128),
    arithmetic("fp32", "SQUARE", "float", 120),
    arithmetic("fp32_8_lanes", "SQUARE", "float", 120, lanes=8),
    arithmetic("integer", "INTEGER", "uint", 40),
    arithmetic("integer_1_lane", "INTEGER", "uint", 40, lanes=1),
    arithmetic("multiply", "MULTIPLY", "uint", 80),
    arithmetic("fp64", "SQUARE", "double", 80),
    arithmetic("special", "SPECIAL", "float", 20),
    arithmetic("uniform", "SHARED", "uint", 30),
    arithmetic("short_warps", "INTEGER", "uint", 0, items=1 << 21),
    looping("local", "local_memory", 80),
    looping("local_conflicts", "local_memory", 12, stride=8),
    looping("local_broadcast", "local_memory", 80, stride=0),
    looping("barriers", "barriers", 300),
    streaming("l1_words", "read", 32, 400, words=1),
    streaming("l1_quads", "read", 32, 200),
    streaming("l1_sectors", "read", 32, 100, words=1, stride=8),
    streaming("l1_lines", "read", 32, 24, words=1, stride=32),
    streaming("l2_quads", "read", 16 << 10, 32),
    streaming("l2_lines", "read", 32 << 10, 12, words=1, stride=32),
    streaming("l2_stores", "write", 8 << 10, 16),
    streaming("dram_quads", "read", 128 << 10, 64),
    streaming("dram_stores", "write", 128 << 10, 64),
    gather("l2_gather", 8 << 10, 12),
    gather("dram_gather", 256 << 10, 10),
]
