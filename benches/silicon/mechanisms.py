"""Micro cases for the paths to memory, start-up, control flow, mixed instructions and a warm L2."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from case import Argument, Arguments, Case, below, bits, defines, floats, fresh, zeros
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
    "broadcast_pairs": ("uint2", 8, 1, 0),
    "broadcast_quads": ("uint4", 16, 1, 0),
    "repeated_pairs": ("uint2", 8, 8, 0),
    "repeated_quads": ("uint4", 16, 8, 0),
    "spread_quads": ("uint4", 16, 1, 32),
}

LOCAL_UPDATES = {
    "increment_four": "atomic_inc(slots+(id&3))",
    "ticket_four": "sum+=atomic_inc(slots+(id&3))",
    "ticket_one": "sum+=atomic_inc(slots)",
    "add_one": "atomic_add(slots,id)",
    "max_one": "atomic_max(slots,id+sum++)",
}
GLOBAL_UPDATES = {
    "ticket": "sum=atomic_inc(slots)",
    "add": "atomic_add(slots,id)",
    "max": "atomic_max(slots,id)",
    "claim": "sum=atomic_cmpxchg(slots,0,1)",
}
TRAFFIC = {
    "nothing": "",
    "hits": "loaded=in[at&2047]",
    "misses": "loaded=in[at]",
    "spread_misses": "loaded=in[at*4]",
    "stores": "out[at+1024]=r",
    "local_stores": "words[768+(id&255)]=0",
    "barriers": "barrier(CLK_LOCAL_MEM_FENCE)",
}
SCATTERED_UPDATES = {"tickets": "sum=atomic_inc(slots+id)", "claims": "sum=atomic_cmpxchg(slots+id,0,1)"}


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

    return Case(
        f"micro/path/{name}_{access}_{shape}",
        "paths.cl",
        f"{access}_pattern",
        (items,),
        (K,),
        args,
        f"-DT={kind} -DGAP={span // size}",
    )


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

            yield Case(
                f"micro/path/{level}_latency_{lines}_lines",
                "paths.cl",
                "dependent_reads",
                (32,),
                (32,),
                args,
                "-DT=uint -DGAP=1",
            )
    yield Case(
        "micro/path/atomic_latency_spread",
        "paths.cl",
        "dependent_atomics",
        (1,),
        (1,),
        lambda: [zeros(64 * K, u32), u32(K + 32), u32(64 * K - 1), i32(16 * K)],
        "-DT=uint -DGAP=1",
    )


def startup() -> Iterator[Case]:
    def case(name: str, kernel: str, groups: int, size: int, *args: Argument, steps: int = 4) -> Case:
        kind = f32 if kernel in ("straight_line", "take_turns") else u32
        return Case(
            f"micro/{name}",
            "startup.cl",
            kernel,
            (groups * size,),
            (size,),
            lambda: [zeros(groups * size, kind), *args],
            f"-DSTEPS={steps}",
        )

    for groups in (1, UNITS):
        yield case(f"startup/store_{groups}", "store_once", groups, 32, u32(7))
        yield case(f"startup/load_and_store_{groups}", "load_and_store", groups, 32)
        for steps in (64, 256, 1024, 4096):
            yield case(f"startup/code_{steps}_{groups}", "straight_line", groups, 32, f32(0.5), steps=steps)
    for size, rounds, stores in ((32, 1, 0), (32, 32, 0), (32, 32, 1), (256, 32, 0)):
        yield case(
            f"dispatch/turns_{size}x{rounds}{'_stores' * stores}",
            "take_turns",
            UNITS * 5 * 32,
            size,
            f32(0.5),
            i32(rounds),
            i32(stores),
        )
    for size in (32, 128, 256, 1024):
        yield case(f"barrier/alone_{size}", "only_barriers", 1, size, i32(2048))
    for takers in (0, 16, 32):
        yield case(f"diverge/takers_{takers}", "branches", 1, 32, u32(takers), i32(1), i32(1024))
    for stride in (2, 32):
        yield case(f"local/atomic_stride_{stride}", "local_atomic_banks", 1, K, u32(stride), i32(256))


def mixed() -> Iterator[Case]:
    def case(name: str, kernel: str, items: int, group: int, args: Arguments, **macros: object) -> Case:
        macros = {
            "WIDE": 0,
            "BARRIER": 0,
            "STEPS": 4,
            "ATOMIC": "atomic_add",
            "SPACE": "global",
            "UPDATE": "",
            **macros,
        }
        options = defines(**macros)
        return Case(f"micro/{name}", "mixed.cl", kernel, (items,), (group,), args, options)

    for wide, barrier in ((0, 0), (4, 0), (4, 1)):
        yield case(
            f"local/feed_{wide}_wide{'_barrier' * barrier}",
            "local_feed",
            UNITS * 2 * K,
            256,
            lambda: [zeros(UNITS * 2 * K), i32(16)],
            WIDE=wide,
            BARRIER=barrier,
        )
    for steps, size in ((1024, 128), (4096, 128), (4096, 512), (12288, 128)):
        yield case(
            f"code/loop_{steps}_{size}",
            "long_loop",
            size,
            size,
            fresh(zeros(size), f32(0.5), i32(96 * K // steps)),
            STEPS=steps,
        )
    for name, atomic in (("add", "atomic_add"), ("max", "atomic_max"), ("swap", "atomic_xchg")):
        for size in (32, K):
            yield case(
                f"local/atomic_{name}_chain_{size}",
                "local_atomic_chain",
                size,
                size,
                fresh(zeros(size, u32), i32(512)),
                ATOMIC=atomic,
            )
    yield case(
        "global/atomic_chains", "global_atomic_chain", UNITS * 2 * K, 256, lambda: [zeros(UNITS * 2 * K, u32), i32(32)]
    )
    for mask in (0, 1023):
        yield case(f"global/count_{mask + 1}_addresses", "count_up", M, 256, fresh(zeros(K, u32), u32(mask)))
    yield case("global/copy_bytes", "copy_bytes", 2 * M, 256, lambda: [zeros(16 * M, np.uint8), bits(4 * M)])
    yield case("global/store_then_load", "store_then_load", 32, 32, fresh(zeros(32, u32), u32(0), i32(512)))
    for kib in (4096, 65536):
        yield case(f"global/scatter_{kib}k", "scatter", M, 256, partial(scattered, kib * 256))
    for kib in (1, 32):
        links = (np.arange(kib * 256, dtype=u32) + u32(16)) % u32(kib * 256)
        yield case(f"constant/chase_{kib}k", "constant_chase", 32, 32, fresh(zeros(32, u32), links, i32(4096)))
    for space, sizes in (("constant", (1, 4, 16, 64)), ("global", (1, 16))):
        for kib in sizes:
            yield case(
                f"{space}/look_up_{kib}k",
                "look_up",
                K,
                K,
                fresh(zeros(K, u32), bits(kib * 256), u32(kib * 256 - 1), i32(64)),
                SPACE=space,
            )
    for name, update in LOCAL_UPDATES.items():
        yield case(f"local/update_{name}", "local_updates", K, K, fresh(zeros(K, u32), i32(256)), UPDATE=update)
    for name, update in GLOBAL_UPDATES.items():
        yield case(f"global/update_{name}", "global_updates", 256 * K, 256, fresh(zeros(8, u32)), UPDATE=update)
    for name, update in SCATTERED_UPDATES.items():
        yield case(f"global/scattered_{name}", "scattered_updates", M, 256, partial(scattered, M), UPDATE=update)


def scattered(words: int) -> list[Argument]:
    return [zeros(words, u32), below(M, words)]


def loaded() -> Iterator[Case]:
    def case(name: str, kernel: str, items: int, group: int, words: int, *args: Argument, **macros: object) -> Case:
        options = defines(**{"BARRIER": 0, "LOADS": 1, "TRAFFIC": "", **macros})
        return Case(
            f"micro/loaded/{name}",
            "loaded.cl",
            kernel,
            (items,),
            (group,),
            lambda: [zeros(items, u32), np.zeros(words, u32), *args],
            options,
        )

    for kib in (32, 2048):
        yield case(f"pages_{kib}k", "stream", 32, 32, 64 * kib * 256, u32(kib * 256), i32(64))
    for warps, barrier in ((1, 0), (8, 0), (8, 1), (32, 0), (32, 1), (64, 0)):
        items = UNITS * warps * 32
        yield case(
            f"stream_{warps}{'_barrier' * barrier}",
            "stream",
            items,
            min(32 * warps, 256),
            32 * items,
            u32(items),
            i32(32),
            BARRIER=barrier,
        )
    for other in (1, 4):
        yield case(f"hits_beside_misses_{other}", "hits_beside_misses", 256, 256, 32 * K, u32(other), i32(256))
    for loads in (1, 8):
        yield case(f"batches_of_{loads}", "batches", 32, 32, 128 * K, u32(32), i32(128), LOADS=loads)
    for name, traffic in TRAFFIC.items():
        options = f"-DBARRIER=0 -DLOADS=1 -DTRAFFIC={traffic}"
        yield Case(
            f"micro/loaded/local_beside_{name}",
            "loaded.cl",
            "beside_local_loads",
            (K,),
            (K,),
            lambda: [zeros(1024 * K, u32), np.zeros(1024 * K, u32), i32(128)],
            options,
        )


def warm() -> Iterator[Case]:
    """The second of two equal launches, on more and more data."""

    def add(n: int) -> list[Argument]:
        return [zeros(n), floats(n), floats(n, 1), i32(n)]

    def copy(words: int) -> list[Argument]:
        return [zeros(words, u32), bits(words), u32(1), u32(1)]

    def gather(words: int) -> list[Argument]:
        return [zeros(M, u32), bits(words), below(M, words, 1)]

    for mib in (3, 12, 48):
        n = mib * M // 12
        yield Case(f"micro/warm/add_{mib}m", "dense.cl", "add", (n,), (256,), partial(add, n), warm=True)
    for mib in (16, 32, 64):
        n = mib * M // 8
        yield Case(
            f"micro/warm/copy_{mib}m", "global.cl", "copy", (n // 4,), (256,), partial(copy, n), "-DT=uint4", warm=True
        )
    for mib in (8, 32):
        yield Case(
            f"micro/warm/gather_{mib}m",
            "global.cl",
            "gather",
            (M,),
            (256,),
            partial(gather, mib * M // 4),
            "-DT=uint",
            warm=True,
        )
