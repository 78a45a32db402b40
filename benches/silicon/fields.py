"""Micro cases for stores that follow each other to the same lines."""

from collections.abc import Iterator

from case import Case, defines, zeros
from numpy import uint32 as u32

WORDS = 1 << 22


def case(
    name: str,
    size: int,
    fields: int,
    step: int = 1,
    arrays: int = 1,
    delay: int = 0,
    words: int = WORDS,
    kernel: str = "fields",
) -> Case:
    items = words // size // arrays // 256 * 256
    options = defines(SIZE=size, FIELDS=fields, ARRAYS=arrays, DELAY=delay, ITEMS=items)
    return Case(
        f"micro/fields/{name}", "fields.cl", kernel, (items,), (256,), lambda: [zeros(words, u32), u32(step)], options
    )


def fields() -> Iterator[Case]:
    for size in (2, 3, 4, 8, 16, 32):
        yield case(f"all_of_{size}", size, size)
    yield case("two_of_8", 8, 2)
    yield case("sectors_of_32", 32, 4, step=8)
    yield case("one_four_times", 1, 4, step=0)
    for arrays in (2, 4, 8, 16):
        yield case(f"all_of_4_in_{arrays}_arrays", 4, 4, arrays=arrays)
    for delay in (8, 32):
        yield case(f"all_of_8_{delay}_steps_apart", 8, 8, delay=delay)
        yield case(f"all_of_8_{delay}_steps_apart_few", 8, 8, delay=delay, words=8 * 256 * 132)
    for size in (4, 8):
        yield case(f"all_of_{size}_long", size, size, words=8 * WORDS)
        yield case(f"all_of_{size}_updated", size, size, kernel="updated_fields")
