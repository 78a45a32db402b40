"""Random functions that mean the same in OpenCL C and in C, so that the host's compiler can say what they compute."""

import random

TYPES = ("uint", "uint", "uint", "int", "ulong", "long", "uchar", "short")
CONSTANTS = (0, 1, 2, 3, 4, 7, 8, 10, 16, 31, 100, 255, 641, 65535, 2**31 - 1, 2**32 - 1)
VARIABLES = 6
ROW = 64

HOST_PRELUDE = """
typedef unsigned char uchar; typedef unsigned uint; typedef unsigned long ulong;
#define global
"""


class Generator:
    """Writes `void item(global uint *row, global const uint *in, uint id, int n)`, which has no undefined behaviour.

    `n` and the first variables are the same in every lane, so branches and loops are a mix of uniform and divergent.
    """

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.counters: list[str] = []
        self.names = 0

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def variable(self) -> str:
        return f"v{self.random.randrange(VARIABLES)}"

    def index(self, size: int) -> str:
        if self.counters and size >= ROW and self.random.random() < 0.6:
            counter, offset = self.random.choice(self.counters), self.random.randrange(8)
            return f"{counter} * n + (int)id + {offset}" if size > ROW else f"{counter} + {offset}"
        return f"(uint){self.expression(1)} % {size}u"

    def leaf(self) -> str:
        constant = f"{self.random.choice(CONSTANTS)}u"
        return self.random.choice([self.variable(), self.variable(), constant, "n", "id", *self.counters])

    def expression(self, depth: int) -> str:
        if depth == 0:
            return self.leaf()
        pick = self.random.choice
        a, b = self.expression(depth - 1), self.expression(self.random.randrange(depth))
        unsigned, any_type = pick(("uint", "uint", "ulong")), pick(TYPES)
        forms = (
            lambda: f"({unsigned}){a} {pick('+-*')} ({unsigned}){b}",
            lambda: f"({unsigned}){a} {pick('+-*')} ({unsigned}){b}",
            lambda: f"{a} {pick('&|^')} {b}",
            lambda: f"({unsigned}){a} << ({b} & 31)",
            lambda: f"({any_type}){a} >> ({b} & 31)",
            lambda: f"({any_type}){a} {pick('/%')} {pick(CONSTANTS[1:-1])}",
            lambda: f"({any_type}){a} {pick('/%')} {pick((-2, -7, -16, '((int)(' + b + ' & 15) + 1)'))}",
            lambda: f"({any_type}){a}",
            lambda: f"{self.condition(depth - 1)} ? {a} : {b}",
            lambda: f"in[{self.index(1024)}]",
            lambda: f"array[{self.index(4)}]",
            lambda: f"blend({a}, &{self.variable()}_pair)",
        )
        return f"({pick(forms)()})"

    def condition(self, depth: int) -> str:
        pick = self.random.choice
        test = f"({pick(TYPES)})({self.expression(depth)} & {pick((3, 7, 255, -1))}) {pick(('<', '>=', '==', '!='))} "
        test += pick(("0", "1", "3", self.leaf()))
        return f"({test} {pick(('&&', '||'))} {self.condition(0)})" if self.random.random() < 0.2 else f"({test})"

    def loop(self, depth: int) -> str:
        pick, counter = self.random.choice, self.fresh("i")
        bound, limit = f"{counter}_end", pick(("n", "5", "33", "id", f"{self.expression(1)} & 31"))
        head = pick(
            (
                f"{counter} = 0; {counter} < {bound}; {counter}++",
                f"{counter} = {pick((1, 'id & 3'))}; {counter} <= {bound}; {counter} += {pick((1, 2, 3))}",
                f"{counter} = {bound}; {counter} > 0; {counter} -= {pick((1, 4))}",
                f"{counter} = 0; {counter} != {bound}; {counter}++",
            )
        )
        self.counters.append(counter)
        body = self.block(depth - 1)
        self.counters.pop()
        return f"for (int {bound} = {limit}, {head}) {body}"

    def tangle(self, depth: int) -> str:
        """A cycle with two entries."""
        top, middle, fuel = self.fresh("top"), self.fresh("middle"), self.fresh("fuel")
        return (
            f"{{ int {fuel} = {self.leaf()} & 3; if {self.condition(1)} goto {middle};\n"
            f"{top}: {self.block(depth - 1)} {middle}: {self.block(depth - 1)} if ({fuel}-- > 0) goto {top}; }}"
        )

    def statement(self, depth: int) -> str:
        exits = ("return", "break", "continue") if self.counters else ("return",)
        simple = (
            lambda: f"{self.variable()} = {self.expression(2)};",
            lambda: f"{self.variable()} ^= {self.expression(3)};",
            lambda: f"{self.variable()} ^= in[{self.index(1024)}];",
            lambda: f"row[{self.index(ROW)}] += {self.expression(1)};",
            lambda: f"array[{self.random.choice((self.index(4), 2))}] = {self.expression(1)};",
            lambda: f"{{ ulong t = v2; v2 = {self.variable()}; {self.variable()} = t; }}",
        )
        nested = (
            lambda: f"if {self.condition(1)} {self.block(depth - 1)}",
            lambda: f"if {self.condition(1)} {self.block(depth - 1)} else {self.block(depth - 1)}",
            lambda: f"if ({self.expression(1)} % 7 == 3) {self.random.choice(exits)};",
            lambda: self.loop(depth),
            lambda: self.loop(depth),
            lambda: self.tangle(depth),
            lambda: (
                f"switch ({self.expression(1)} & 7) {{"
                + "".join(f" case {n}: {self.block(0)} {self.random.choice(('break;', ''))}" for n in (0, 2, 3, 5, 6))
                + "}"
            ),
        )
        return self.random.choice(nested if depth > 0 and self.random.random() < 0.6 else simple)()

    def block(self, depth: int) -> str:
        return "{\n" + "\n".join(self.statement(depth) for _ in range(self.random.randint(1, 3))) + "\n}"

    def function(self, name: str) -> str:
        starts = ("n", "in[n]", "7", "id", "in[id]", "in[id + 64]")
        variables = "".join(
            f"{self.random.choice(TYPES)} v{n} = {start}; Pair v{n}_pair = {{{n}, {start}}};\n"
            for n, start in enumerate(starts)
        )
        body = "\n".join(self.statement(3) for _ in range(4))
        results = "".join(f"row[{n}] += (uint)v{n} + (uint)((ulong)v{n} >> 32);\n" for n in range(VARIABLES))
        return (
            f"void {name}(global uint *row, global const uint *in, uint id, int n) {{\n"
            f"{variables}uint array[4] = {{1, 2, 3, id}};\n{body}\n{results}}}\n"
        )


HELPERS = """
typedef struct { uchar tag; ulong value; } Pair;
__attribute__((noinline)) uint blend(uint x, const Pair *pair) {
    Pair copy = *pair;
    if (x & 1) return x + copy.tag;
    return x ^ (uint)(copy.value >> 3);
}
"""


def functions(seeds: range) -> str:
    """The function `item<seed>` for each seed."""
    return HELPERS + "".join(Generator(seed).function(f"item{seed}") for seed in seeds)
