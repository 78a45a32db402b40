"""Micro cases for compute units that are full of warps."""

from collections.abc import Iterator

from case import Argument, Case, bits, defines, floats, zeros
from numpy import int32 as i32
from numpy import uint32 as u32

K = 1 << 10
PITCH = 2 * K + 64

TAPS = {"one": 0, "row": 1, "column": 2, "cross": 3, "same_line": 4}
PULL = "dx=q.x-v[0],dy=q.y-v[1],dz=q.z-v[2];x+=q.w*{}(dx*dx+dy*dy+dz*dz+.01f)"
FILLER = "x=x*.5f+a;x=x*.25f+b;" * 8
STEPS = {
    "two_statements": "x=x*a;x=x+b",
    "three_reads": "x=fma(x,a,b)",
    "three_and_one": "x=fma(x,a,b);x=x*.99f",
    "fma_logic": "x=fma(x,a,b);n=n&m^as_uint(x)",
    "add_logic": "x=x+a;n=n^as_uint(x)",
    "add_imad": "x=x+a;n=n*n+m",
    "add_add_imad": "x=x+a;x=x-b;n=n*n+m",
    "add_logic_imad": "x=x+a;n=n*m+5^as_uint(x)",
    "compare_select": "x=x>a?b:x*.5f;x=x+a",
    "load": "x=x+row->x;x=x*a;x=x+.5f;x=x*b;x=x-.5f",
    "load_quad": "q=*row;x=x*q.x+.5f;x=x*q.y+.5f;x=x*q.z+.5f;x=x*q.w+.5f;" + "x=x*a+.5f;x=x*.5f+b;" * 3,
    "special": "x=native_sin(x);" + "x=x*a+.5f;x=x*.5f+b;" * 4,
    "three_reads_logic": "n=n&as_uint(a)^as_uint(b);x=x*.5f+.5f;n=n>>1",
    "three_reads_imad": "n=n*as_uint(a)+as_uint(b);x=x*.5f+.5f",
    "three_reads_shift": "x=fma(x,a,b);n=n^n>>3;x=fma(x,b,a)",
    "beside_nothing": FILLER,
    "beside_special": "x=native_sin(x);" + FILLER,
    "beside_two_specials": "x=native_sin(x);" + FILLER + "x=native_cos(x);" + FILLER,
    "beside_convert": "x=floor(x);" + FILLER,
    "beside_load": "x=x+row->x;" + FILLER,
    "beside_load_pair": "x=x+row->x;x=x+row->y;" + FILLER,
    "beside_load_quad": "q=*row;x=x+q.x;x=x+q.y;x=x+q.z;x=x+q.w;" + FILLER,
    "beside_own_load": "x=x+words[id&31];" + FILLER,
    "beside_store": "stored[id&31]=x;" + FILLER,
    "beside_global_load": "x=x+in[id+r+32*i];" + FILLER,
    "pull": "q=*row;" + PULL.format("native_rsqrt"),
    "pull_plain": "q=*row;" + PULL.format(""),
}


def macros(**values: object) -> str:
    unused = {"TAPS": 0, "STEPS": 0, "CHAINS": 1, "STEP": ""}
    return defines(**(unused | values))


def short_life(taps: str, steps: int, stores: int, rows: int = 2 * K) -> Case:
    def args() -> list[Argument]:
        return [zeros((rows + 2) * PITCH, u32), bits((rows + 2) * PITCH), i32(PITCH), u32(stores)]

    name = f"micro/short_life/{taps}_{steps}{'_stores' * stores}{'_long' * (rows > 2 * K)}"
    return Case(name, "crowded.cl", "short_life", (2 * K, rows), (32, 8), args, macros(TAPS=TAPS[taps], STEPS=steps))


def crowd(name: str, warps: int, chains: int) -> Case:
    def args() -> list[Argument]:
        return [zeros(32 * warps), floats(2 * K, 0, 0.1, 0.9), i32(1024 // warps)]

    size, options = (32 * warps,), macros(STEP=STEPS[name], CHAINS=chains)
    return Case(f"micro/crowd/{name}_{warps}", "crowded.cl", "crowd", size, size, args, options, tolerance=1e-2)


def crowded() -> Iterator[Case]:
    for stores in (0, 1):
        yield from (short_life(taps, 0, stores) for taps in TAPS)
        yield from (short_life("one", steps, stores) for steps in (24, 48))
    for taps, steps in (("one", 0), ("cross", 0), ("one", 48)):
        yield short_life(taps, steps, 1, 8 * K)

    for name in STEPS:
        yield from [crowd(name, 32, 2)] if name.startswith("beside") else [crowd(name, 32, 1), crowd(name, 8, 4)]
