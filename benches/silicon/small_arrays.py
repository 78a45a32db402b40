"""Micro cases for private arrays that may stay in registers although their indices vary."""

from collections.abc import Iterator

from case import DTYPES, FULL_CHIP, Case, zeros
from numpy import int32 as i32

STEPS = {
    "read": "sum+=v[at]",
    "written": "v[at]=i",
    "updated": "v[at]+=i",
    "refilled": "v[0]+=i,v[SIZE-1]^=i,sum+=v[at]",
    "read_thrice": "sum+=v[at]*v[SIZE-1-at]+v[at/2]",
}


def small_array(step: str, size: int, element: str = "uint") -> Case:
    return Case(
        f"micro/array/{size}_{element}_{step}",
        "small_arrays.cl",
        "small_array",
        (FULL_CHIP,),
        (256,),
        lambda: [zeros(FULL_CHIP, DTYPES[element]), i32(16)],
        f"-DT={element} -DSIZE={size} -DSTEP={STEPS[step]}",
    )


def small_arrays() -> Iterator[Case]:
    for step in STEPS:
        for size in (2, 3, 4, 6, 8, 12, 16, 24):
            yield small_array(step, size)
    for element in ("uchar", "ulong"):
        for size in (2, 4, 8):
            yield small_array("read", size, element)
