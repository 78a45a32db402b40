"""Micro cases for common phrases of source, which compilers treat differently."""

import re
from collections.abc import Iterator
from pathlib import Path

from case import DTYPES, FULL_CHIP, Case, below, zeros
from numpy import int32 as i32
from numpy import uint32 as u32

KERNELS = Path(__file__).parent / "kernels"


def idiom(name: str, element: type) -> Case:
    return Case(
        f"micro/idiom/{name}",
        "idioms.cl",
        f"idiom_{name}",
        (FULL_CHIP,),
        (256,),
        lambda: [zeros(FULL_CHIP, element), below(4096, 100).astype(element), i32(64), i32(200)],
    )


def phrase(name: str) -> Case:
    return Case(
        f"micro/phrase/{name}",
        "phrases.cl",
        f"phrase_{name}",
        (FULL_CHIP,),
        (256,),
        lambda: [zeros(FULL_CHIP, u32), zeros(6 * FULL_CHIP, u32), below(4096, 100), i32(16)],
    )


def idioms() -> Iterator[Case]:
    for name, element in re.findall(r"^IDIOM\((\w+), (\w+)", (KERNELS / "idioms.cl").read_text(), re.MULTILINE):
        yield idiom(name, DTYPES[element])
    yield from map(phrase, re.findall(r"^PHRASE\((\w+)", (KERNELS / "phrases.cl").read_text(), re.MULTILINE))
