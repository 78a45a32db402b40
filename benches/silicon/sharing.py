"""Micro cases for what warps share: the issue port and the units, the room in the L1, and the slices of the L2."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from case import DTYPES, Argument, Case, defines, zeros
from numpy import int32 as i32
from numpy import uint32 as u32

K, M = 1 << 10, 1 << 20
UNITS = 132
MACROS = {
    **{"A": "uint", "B": "uint", "FIRST": "x", "SECOND": "y", "RATIO": 1, "SIDE": 1, "RESERVED_WORDS": 0},
    **{"NEIGHBOURS": 0, "STEPS": 0, "STORES": 1, "LOADS": 1, "ACCESS": "", "IN_PLACE": 0, "WAITS": 0},
}
# name: (type, a step of x)
KINDS = {
    "fma": ("float", "fma(x,a,a)"),
    "dfma": ("double", "fma(x,a,a)"),
    "imad": ("uint", "x*x+a"),
    "shift": ("uint", "x^x>>a"),
    "wide": ("uint", "mul_hi(x,x)+a"),
    "special": ("float", "native_sin(x)"),
}
NEIGHBOURS = {"alone": "0", "beside": "in[from-1]+in[from+1]", "above": "in[from-n]+in[from+n]"}


def case(
    name: str,
    kernel: str,
    items: tuple[int, ...],
    group: tuple[int, ...],
    words: list[int],
    *args: Argument,
    **macros: object,
) -> Case:
    """Its buffers have these numbers of `words`, all zero, and the first is the output."""
    options = defines(**(MACROS | macros))

    def arguments() -> list[Argument]:
        return [zeros(words[0], u32), *(np.zeros(count, u32) for count in words[1:]), *args]

    return Case(f"micro/{name}", "sharing.cl", kernel, items, group, arguments, options)


def units() -> Iterator[Case]:
    for first, second, ratio in (
        *(("dfma", other, 1) for other in ("fma", "shift", "imad")),
        *(("imad", "fma", 1), ("imad", "fma", 2), ("imad", "shift", 1), ("shift", "fma", 1), ("shift", "fma", 2)),
        *(("wide", "shift", 2), ("wide", "fma", 2), ("special", "fma", 6), ("special", "dfma", 3)),
    ):
        (a, x), (b, y) = KINDS[first], KINDS[second]
        y = y.replace("x", "y").replace(",a", ",b").replace("+a", "+b").replace(">a", ">b")
        args = i32(32), DTYPES[a](3), DTYPES[b](3)
        name = f"mix/{first}_{ratio}_{second}"
        yield case(name, "two_kinds", (K,), (K,), [K], *args, A=a, B=b, FIRST=x, SECOND=y, RATIO=ratio)
    for kind, side, warps in (("float", 4, 16), ("float", 8, 4), ("float", 8, 16), ("double", 4, 16)):
        size = (32 * warps,)
        name = f"mix/outer_{kind}_{side}_{warps}"
        yield case(name, "outer_product", size, size, [K, 2 * K], i32(1024 // warps), A=kind, SIDE=side)


def room() -> Iterator[Case]:
    for kib, apart, reserved in (
        *((kib, 1, 0) for kib in (128, 160, 192, 208, 224, 240, 256)),
        *((kib, 512, 0) for kib in (32, 64, 128, 192)),
        *((kib, 1, reserved) for reserved in (4, 12, 40) for kib in (24, 48, 96, 144, 176, 208)),
    ):
        name = f"room/{kib}k_{apart}k_apart_{reserved}k_local"
        args = u32(apart * 256), i32(kib), i32(4096 // kib)
        yield case(name, "reread", (256,), (256,), [256, kib * apart * 256], *args, RESERVED_WORDS=reserved * 256)


def slices() -> Iterator[Case]:
    for lines, apart in (
        *((lines, 128) for lines in (1, 2, 4, 8, 16, 32, 64, 128, 512)),
        *((lines, apart) for lines in (2, 8, 32) for apart in (256, 512, 1024, 4096, 33 * 4096)),
    ):
        args = u32(lines * 32 - 1), u32(apart // 4)
        yield case(f"hot/{lines}_lines_{apart}_apart", "hot_lines", (128 * K,), (256,), [lines * apart // 4], *args)
    for words, items in ((32, 128 * K), (256, 128 * K), (256, 512 * K), (4 * K, 2 * M), (64 * K, 4 * M)):
        yield case(f"hot/table_{words}_by_{items // K}k", "hot_table", (items,), (256,), [words], u32(words - 1))


def updates() -> Iterator[Case]:
    for steps, offset, waits in (
        (1, 0, 0),
        (4, 0, 0),
        (4, 16, 0),
        (4, 3, 0),
        (16, 0, 0),
        (64, 0, 0),
        (64, 0, 1),
        (64, 3, 1),
    ):
        for kind, in_place, stores in (("read", 0, 0), ("copy", 0, 1), ("in_place", 1, 1)):
            name = f"update/{kind}_{steps}_offset_{offset}{'_waiting' * waits}"
            macros = {"IN_PLACE": in_place, "STORES": stores, "WAITS": waits}
            yield case(name, "update", (4 * M // steps,), (256,), [4 * M + 32] * 2, i32(steps), i32(offset), **macros)


def tiles() -> Iterator[Case]:
    for width, neighbours, steps, stores in (
        *((width, "alone", 0, stores) for width in (256, 32, 16) for stores in (0, 1)),
        *((32, neighbours, 0, stores) for neighbours in ("beside", "above") for stores in (0, 1)),
        *((32, "alone", steps, 1) for steps in (32, 64)),
    ):
        name = f"tile/{width}_wide_{neighbours}_{steps}{'_stores' * stores}"
        macros = {"NEIGHBOURS": NEIGHBOURS[neighbours], "STEPS": steps, "STORES": stores}
        yield case(name, "tile", (2 * K, 2 * K), (width, 256 // width), [4 * M, 4 * M + 8 * K], i32(2 * K), **macros)
    for items, apart, loads in ((32, 512, 1), (8 * K, 512, 1), (8 * K, 544, 1), (8 * K, 512, 8), (8 * K, 545, 8)):
        name = f"rows/{items}_{apart}_apart_by_{loads}"
        yield case(
            name, "own_rows", (items,), (min(items, 64),), [items, items * apart], u32(apart), i32(64), LOADS=loads
        )


def private() -> Iterator[Case]:
    for name, access in (("loads", "sum+=slots[r&mask]"), ("stores", "slots[r&mask]=r")):
        for groups, words in ((1, 8), (1, 64), (UNITS, 8), (UNITS, 64)):
            items, args = groups * 512, (u32(words - 1), i32(512 if groups == 1 else 128))
            yield case(
                f"private/{name}_{words}_{groups}", "private_traffic", (items,), (512,), [items], *args, ACCESS=access
            )


def sharing() -> Iterator[Case]:
    return chain(units(), room(), slices(), updates(), tiles(), private())
