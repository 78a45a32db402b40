"""Micro cases for common phrases of source, which compilers treat differently."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from case import Case, below, zeros
from numpy import int32 as i32
from numpy import uint32 as u32

ITEMS = 132 * 8 * 256
KERNELS = Path(__file__).parent / "kernels"
TYPES = {"uchar": "u1", "short": "i2", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8"}
TYPES |= {"float": "f4", "double": "f8"}


def idiom(name: str, element: type) -> Case:
    return Case(
        f"micro/idiom/{name}",
        "idioms.cl",
        f"idiom_{name}",
        (ITEMS,),
        (256,),
        lambda: [zeros(ITEMS, element), below(4096, 100).astype(element), i32(64), i32(200)],
    )


def phrase(name: str) -> Case:
    return Case(
        f"micro/phrase/{name}",
        "phrases.cl",
        f"phrase_{name}",
        (ITEMS,),
        (256,),
        lambda: [zeros(ITEMS, u32), zeros(6 * ITEMS, u32), below(4096, 100), i32(16)],
    )


def idioms() -> Iterator[Case]:
    for name, element in re.findall(r"^IDIOM\((\w+), (\w+)", (KERNELS / "idioms.cl").read_text(), re.MULTILINE):
        yield idiom(name, np.dtype(TYPES[element]).type)
    yield from map(phrase, re.findall(r"^PHRASE\((\w+)", (KERNELS / "phrases.cl").read_text(), re.MULTILINE))
