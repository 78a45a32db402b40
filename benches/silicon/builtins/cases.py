"""One warp runs a chain of each built-in, which gives its latency and, with the counters, its operations."""

from collections.abc import Iterator

import numpy as np
from case import DTYPES, Argument, Case, Output, bits, floats

STEPS = 2048
UNARY = [
    *("acos", "acosh", "acospi", "asin", "asinh", "asinpi", "atan", "atanh", "atanpi", "cbrt", "cos", "cosh", "cospi"),
    *("erf", "erfc", "exp", "exp2", "exp10", "expm1", "floor", "lgamma", "log", "log2", "log10", "log1p", "logb"),
    *("rint", "round", "rsqrt", "sin", "sinh", "sinpi", "sqrt", "tan", "tanh", "tanpi", "tgamma"),
]
BINARY = ["atan2", "atan2pi", "fdim", "fmax", "fmod", "hypot", "nextafter", "pow", "powr", "remainder"]
NATIVE = ["cos", "exp", "exp2", "exp10", "log", "log2", "log10", "recip", "sqrt", "tan"]
REAL = {
    "nothing": "x",
    "divide": "centre/x",
    "ldexp": "ldexp(x,rounds>>9)",
    "pown": "pown(x,rounds>>7)",
    "rootn": "rootn(x,rounds>>7)",
    "ilogb": "ilogb(x)",
    "frexp": "frexp(x,&exponent)",
    "fract": "fract(x,&other)",
    **{name: f"{name}(x)" for name in UNARY},
    **{name: f"{name}(centre,x)" for name in BINARY},
}
INTEGER = {
    "nothing": "x^scale",
    "divide": "~centre/(x|1)",
    "remainder": "~centre%(x|1)",
    "clz": "clz(x)",
    "mul_hi": "mul_hi(x,centre)",
    "to_float": "(T)(float)x",
}


def chain(kind: str, name: str, step: str) -> Case:
    dtype = DTYPES[kind]

    def args() -> list[Argument]:
        if kind in ("float", "double"):
            centre = 1.7 if name == "acosh" else 0.7
            return [Output(floats(32, dtype=dtype)), np.int32(STEPS // 4), dtype(0.01), dtype(centre)]
        return [Output(bits(32).astype(dtype)), np.int32(STEPS // 4), dtype(7), dtype(11)]

    return Case(f"builtin/{kind}/{name}", "chain.cl", "chain", (32,), (32,), args, f"-DT={kind} -DSTEP={step}")


def chains() -> Iterator[Case]:
    for kind in ("float", "double"):
        yield from (chain(kind, name, step) for name, step in REAL.items())
    yield from (chain("float", f"native_{name}", f"native_{name}(x)") for name in NATIVE)
    yield chain("float", "native_divide", "native_divide(centre,x)")
    yield chain("float", "native_powr", "native_powr(x,centre)")
    yield chain("double", "to_float", "(T)(float)x")
    for kind in ("uint", "int", "ulong"):
        yield from (chain(kind, name, step) for name, step in INTEGER.items())


CASES = list(chains())
