"""Micro cases for what a compiler may merge, reorder or take out of a loop."""

from collections.abc import Iterator

from case import DTYPES, FULL_CHIP, Case, bits, defines, zeros
from numpy import int32 as i32
from numpy import uint32 as u32

ROWS = {"fixed": "0", "uniform": "(round&7)*32", "of_warp": "(l>>5)*32", "of_half_warp": "(l>>4)*16"}


def summed(name: str, row: str, count: int = 32, before: int = 1, element: str = "uint") -> Case:
    return Case(
        f"micro/neighbours/{name}",
        "neighbours.cl",
        "neighbours",
        (FULL_CHIP,),
        (256,),
        lambda: [zeros(FULL_CHIP, u32), i32(512 // count)],
        f"-DROW={row} -DCOUNT={count} -DBEFORE={before} -DT={element}",
    )


def passing(name: str, kernel: str, **macros: str) -> Case:
    macros = {"WRITE": "to[at]=x", "RESTRICT": "", "CONST": "", "LAST": ""} | macros
    return Case(
        f"micro/passing/{name}",
        "neighbours.cl",
        kernel,
        (32,),
        (32,),
        lambda: [zeros(256, u32), bits(256), i32(200)] if kernel == "passing_global" else [zeros(32, u32), i32(200)],
        defines(**macros),
    )


def divided(name: str, element: str, condition: str) -> Case:
    scalar = DTYPES[element]
    return Case(
        f"micro/divisor/{element}_{name}",
        "divisors.cl",
        "divide",
        (FULL_CHIP,),
        (256,),
        lambda: [zeros(FULL_CHIP, scalar), scalar(3), i32(64)],
        f"-DT={element} -DCONDITION={condition}",
    )


def neighbours() -> Iterator[Case]:
    for name, row in ROWS.items():
        yield summed(name, row)
        yield summed(f"{name}_second_array", row, before=256)
    yield summed("fixed_after_3_words", "0", before=3)
    yield summed("fixed_from_1", "1")
    yield summed("in_a_loop", "0", count=256)
    for count in (128, 160, 224):
        yield summed(f"fixed_{count}", "0", count=count)
    for element in ("ulong", "uchar", "short"):
        yield summed(f"fixed_{element}", "0", element=element)
    yield passing("store", "passing")
    yield passing("atomic", "passing", WRITE="atomic_inc(to+at)")
    yield passing("private", "passing_private")
    yield passing("global", "passing_global")
    yield passing("restrict", "passing_global", RESTRICT="restrict")
    yield passing("restrict_const", "passing_global", RESTRICT="restrict", CONST="const")
    yield passing("restrict_written", "passing_global", RESTRICT="restrict", LAST="from[l]=l")
    for element in ("int", "uint", "float"):
        yield divided("always", element, "1")
        yield divided("under_a_condition", element, "x!=base")
