"""Random kernels that access memory of every kind at every width, between barriers, against the host's C compiler.

They aim at what the compiler does with memory: merging, forwarding, reordering, splitting arrays and finding spaces.
"""

import ctypes
import os
import subprocess

import numpy as np
import pyopencl as cl
import pytest
from random_kernels import HELPERS, HOST_PRELUDE, ROW, Generator

BATCH, ITEMS, N, ROUNDS = 5, 40, 3, 2
SCALARS = {"uchar": 1, "short": 2, "uint": 4, "ulong": 8}
VECTORS = {"uchar4": 4, "ushort2": 4, "ushort8": 16, "uint2": 8, "uint4": 16, "ulong2": 16}
BYTES = SCALARS | VECTORS | {"Record": 12}
# The bytes that a work-item may write: of its row, which `twin` also points to, of local memory and of a private array.
OWN = 128
WRITABLE = ("row", "twin", "mine", "stack", "either")

HOST_TYPES = "typedef unsigned short ushort;\n#define local\n#define constant const\n" + "".join(
    f"typedef {name[:-1]} {name} __attribute__((vector_size({size})));\n" for name, size in VECTORS.items()
)
TYPES = (
    "typedef struct { uint key; short parts[3]; uchar low, high; } Record;\n"
    + "".join(f"typedef {name} __attribute__((may_alias)) any_{name};\n" for name in SCALARS | VECTORS)
    + "typedef struct __attribute__((may_alias)) { Record record; } any_Record;\n"
    + f"constant ulong2 table[{OWN // 16}] = {{{', '.join(f'{{{3**n}, {~(7**n)}}}' for n in range(OWN // 16))}}};\n"
)


class Accesses(Generator):
    def places(self, name: str, count: int, writing: bool) -> list[str]:
        """Neighbouring elements of a type, somewhere."""
        array = self.random.choice(WRITABLE if writing else (*WRITABLE, "theirs", "in", "table"))
        half = min(OWN // BYTES[name] // 2, 32)
        index = self.random.choice(("0", "0", "n", f"id % {half}", f"(uint){self.leaf()} % {half}", self.index(half)))
        first = self.random.randrange(half - count + 1)
        space = "constant " if array == "table" else ""
        return [f"(({space}any_{name} *){array})[{index} + {first + n}]" for n in range(count)]

    def place(self, name: str, writing: bool = False) -> str:
        return self.places(name, 1, writing)[0]

    def expression(self, depth: int) -> str:
        if depth == 0 or self.random.random() < 0.6:
            return super().expression(depth)
        vector, real = self.random.choice([*VECTORS]), self.random.choice(("float", "double"))
        forms = (
            lambda: self.place(self.random.choice([*SCALARS])),
            lambda: f"{self.place(vector)}[{self.index(int(vector[-1]))}]",
            # Small enough to be exact, fused or not.
            lambda: f"(int)(({real})(uchar){self.expression(depth - 1)} * (short){self.leaf()} / 4 - 2.5f)",
        )
        return f"({self.random.choice(forms)()})"

    def run_of_accesses(self) -> str:
        name, count = self.random.choice([*SCALARS]), self.random.randint(2, 4)
        pairs = zip(self.places(name, count, True), self.places(name, count, False), strict=True)
        steps = [f"{to} {self.random.choice(('=', '^='))} {source} ^ {self.leaf()};" for to, source in pairs]
        if self.random.random() < 0.3:
            self.random.shuffle(steps)
        return " ".join(steps)

    def statement(self, depth: int) -> str:
        if self.random.random() < 0.4:
            return super().statement(depth)
        vector, scalar = self.random.choice([*VECTORS]), self.random.choice([*SCALARS])
        element = f"t[{self.index(int(vector[-1]))}]"
        forms = (
            self.run_of_accesses,
            self.run_of_accesses,
            lambda: f"{{ {scalar} t = {self.expression(2)}; {self.place(scalar, True)} = t; }}",
            lambda: (
                f"{{ {vector} t = {self.place(vector)} {self.random.choice('+*^')} {self.place(vector)};"
                f" {element} = {self.expression(1)}; {self.place(vector, True)} = t; }}"
            ),
            lambda: (
                f"{{ any_Record t = {self.place('Record')}; t.record.parts[{self.index(3)}] ^= t.record.low;"
                f" {self.place('Record', True)} = t; }}"
            ),
            lambda: f"if {self.condition(0)} either = (uint *){self.random.choice(WRITABLE)};",
        )
        return self.random.choice(forms)()

    def function(self, name: str) -> str:
        head, body = super().function(name).split(") {\n", 1)
        # Otherwise the array could never be split into registers.
        either = self.random.choice(("stack", "row"))
        return f"""{head}, global uint *twin, local uint *mine, local const uint *theirs) {{
            ulong2 stack[{OWN // 16}] = {{0}}; uint *either = (uint *){either};
            {body}"""


def kernel(seed: int) -> str:
    """In each round a work-item writes its part of one tile, and reads its neighbour's part of the other."""
    return f"""kernel void k{seed}(global uint *rows, global uint *twins, global const uint *in, int n) {{
        local ulong2 tiles[2][{ITEMS}][{OWN // 16}];
        uint id = get_global_id(0);
        for (int i = 0; i < {OWN // 16}; i++) tiles[0][id][i] = tiles[1][id][i] = 0;
        for (int round = 0; round < {ROUNDS}; round++) {{
            barrier(CLK_LOCAL_MEM_FENCE);
            item{seed}(rows + {ROW} * id, in, id, n, twins + {ROW} * id, (local uint *)tiles[round & 1][id],
                       (local uint *)tiles[~round & 1][(id + 7) % {ITEMS}]);
        }}
    }}"""


@pytest.mark.parametrize("first", range(0, int(os.environ.get("RANDOM_KERNELS", 20)) // 2, BATCH))
def test_random_accesses_match_the_host(host, tmp_path, first):
    seeds = range(first, first + BATCH)
    source = HELPERS + TYPES + "".join(Accesses(seed).function(f"item{seed}") for seed in seeds)
    (tmp_path / "items.c").write_text(HOST_PRELUDE + HOST_TYPES + source)
    subprocess.run(["cc", "-w", "-shared", "-fPIC", "items.c", "-o", "items.so"], cwd=tmp_path, check=True)
    reference = ctypes.CDLL(str(tmp_path / "items.so"))
    program = host.build(source + "".join(map(kernel, seeds)), "-w -cl-std=CL3.0")

    random = np.random.default_rng(first)
    data = random.integers(0, 2**32, 2048, dtype=np.uint32)
    for seed in seeds:
        expected = random.integers(0, 2**32, (ITEMS, ROW), dtype=np.uint32)
        rows, tiles = host.buffer(expected), np.zeros((2, ITEMS, OWN), np.uint8)
        cl.Kernel(program, f"k{seed}")(host.queue, (ITEMS,), (ITEMS,), rows, rows, host.buffer(data), np.int32(N))
        for turn in range(ROUNDS):
            for item, row in enumerate(expected):
                mine, theirs = tiles[turn & 1, item], tiles[~turn & 1, (item + 7) % ITEMS]
                reference[f"item{seed}"](row.ctypes, data.ctypes, item, N, row.ctypes, mine.ctypes, theirs.ctypes)
        assert host.read(rows, "u4") == expected.ravel().tolist(), f"seed {seed}"
