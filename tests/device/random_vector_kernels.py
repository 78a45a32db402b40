"""Random kernels with vectors, aggregates, local memory and many live values. They have no undefined behaviour."""

import random
from typing import NamedTuple

ELEMENTS = {"uchar": 1, "ushort": 2, "uint": 4, "ulong": 8}
GROUP, ROW = 24, 48
DIGITS = "0123456789abcdef"
BINARY = ("min", "max", "add_sat", "sub_sat", "hadd", "mul_hi", "rotate", "abs_diff")


class Type(NamedTuple):
    element: str
    width: int

    def __str__(self) -> str:
        return f"{self.element}{self.suffix}"

    @property
    def suffix(self) -> str:
        return str(self.width) if self.width > 1 else ""

    @property
    def signed(self) -> str:
        return str(self)[1:]


class Generator:
    """Each work-item has a row of each element type in global memory, and one in local memory."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.variables = [(f"v{n}", self.type()) for n in range(self.pick((4, 8, 16, 40)))]
        self.array, self.shared = self.type(), self.type()
        self.counters: list[str] = []

    def type(self) -> Type:
        return Type(self.pick([*ELEMENTS, "uint", "uint"]), self.pick((1, 1, 1, 2, 2, 3, 4, 4, 8)))

    def index(self, size: int) -> str:
        constant = self.random.randrange(size)
        varying = self.pick(["id", "n", *self.counters * 3, f"(uint){self.leaf(Type('uint', 1))}"])
        return self.pick((f"{constant}", f"({varying} + {constant}) % {size}u"))

    def reshape(self, text: str, have: Type, want: Type) -> str:
        if have.width > 1 and have.width != want.width:
            text = f"({text}).s" + "".join(self.pick(DIGITS[: have.width]) for _ in range(want.width))
        elif have.width != want.width:
            text = f"({Type(have.element, want.width)})({text})"
        return f"convert_{want}{self.pick(('', '', '_sat'))}({text})"

    def leaf(self, want: Type) -> str:
        name, have = self.pick(self.variables)
        constants = ", ".join(str(self.pick((0, 1, 2, 7, 128, 255))) for _ in range(want.width))
        return self.reshape(name, have, want) if self.random.random() < 0.85 else f"({want})({constants})"

    def place(self, of: Type) -> tuple[str, str]:
        """A pointer into the work-item's row, with room for a value, and an index that keeps it aligned."""
        size = 4 if of.width == 3 else of.width
        return f"({of.element}_row + {self.index(ROW - of.width)})", self.index(ROW // size)

    def load(self, want: Type) -> str:
        pointer, index = self.place(want)
        unaligned = f"vload{want.width}(0, {pointer})" if want.width > 1 else f"*{pointer}"
        return self.pick((unaligned, f"((global {want} *){want.element}_row)[{index}]"))

    def expression(self, want: Type, depth: int) -> str:
        if depth == 0:
            return self.leaf(want)
        a, b, other = self.expression(want, depth - 1), self.expression(want, 0), self.type()
        real = f"{self.pick(('float', 'double'))}{want.suffix}"
        small = f"convert_{real}(({want})({a} & ({want})15))"
        wide = f"({want.element if want.width > 1 else 'ulong'}{want.suffix})"
        forms = (
            lambda: f"{wide}({a}) {self.pick('+-*&|^')} {b}",
            lambda: f"{wide}({a}) {self.pick('+-*')} {b}",
            lambda: f"{self.pick(BINARY)}({a}, {b})",
            lambda: f"as_{want}(({want.signed})(as_{want.signed}({a}) >> {self.random.randrange(8)}))",
            lambda: f"{a} {self.pick('/%')} ({want})({b} | ({want})1)",
            lambda: f"{self.pick(('clz', 'popcount'))}({a})",
            lambda: f"{a} < {b} ? {self.leaf(want)} : {b}",
            lambda: f"{self.condition()} ? {a} : {b}",
            lambda: f"convert_{want}({small} * {small} + ({real})3)",
            lambda: self.reshape(self.expression(other, depth - 1), other, want),
            lambda: self.load(want),
            lambda: self.reshape(f"record.items[{self.index(5)}]", self.array, want),
            lambda: self.reshape(f"bits.{other.element}s[{self.index(2)}]", Type(other.element, 1), want),
            lambda: self.reshape(f"table[{self.index(6)}]", Type("uint", 1), want),
        )
        return f"({want})({self.pick(forms)()})"

    def condition(self) -> str:
        return f"({self.pick(['n', 'id', self.leaf(Type('uint', 1)), *self.counters])} % 3 == 1)"

    def assignment(self) -> str:
        name, have = self.pick(self.variables)
        other = self.type()
        pointer, index = self.place(other)
        digits = "".join(self.random.sample(DIGITS[: have.width], min(have.width, self.pick((1, 2)))))
        part = f"{name}.s{digits}" if have.width > 1 else name
        in_memory = f"((global {other} *){other.element}_row)[{index}]"
        forms = (
            lambda: f"{name} = {self.expression(have, 2)};",
            lambda: f"{name} ^= {self.expression(have, 1)};",
            lambda: f"{part} = {self.expression(Type(have.element, len(digits)), 1)};",
            lambda: f"record.items[{self.index(5)}] = {self.expression(self.array, 1)};",
            lambda: f"bits.{other.element}s[{self.index(2)}] = {self.expression(Type(other.element, 1), 1)};",
            lambda: (
                f"{{ Record *to = {self.condition()} ? &record : &spare; *to = {self.pick(('record', 'spare'))}; }}"
            ),
            lambda: f"atomic_{self.pick(('add', 'sub'))}(totals + {self.index(4)}, {self.leaf(Type('uint', 1))});",
            lambda: f"{in_memory}{'.y' if other.width > 1 else ''} ^= {self.leaf(Type(other.element, 1))};",
            lambda: (
                f"vstore{other.width}({self.expression(other, 1)}, 0, {pointer});"
                if other.width > 1
                else f"*{pointer} = {self.expression(other, 1)};"
            ),
        )
        return self.pick(forms)()

    def exchange(self) -> str:
        name, have = self.pick(self.variables)
        theirs = f"tile[(lid * {self.pick((1, 5, 7))} + {self.index(GROUP)}) % {GROUP}][{self.index(2)}]"
        return (
            f"tile[lid][{self.index(2)}] = {self.expression(self.shared, 1)}; barrier(CLK_LOCAL_MEM_FENCE);\n"
            f"{name} ^= {self.reshape(theirs, self.shared, have)}; barrier(CLK_LOCAL_MEM_FENCE);"
        )

    def loop(self, depth: int, is_uniform: bool) -> str:
        counter = f"i{len(self.counters)}"
        bound = self.pick(("n", "3", "8", "(id & 7)"))
        self.counters.append(counter)
        body = self.block(depth - 1, is_uniform and "id" not in bound)
        self.counters.pop()
        pragma = self.pick(("", "", "\n#pragma unroll 2\n"))
        return f"{pragma}for (uint {counter} = 0; {counter} < {bound}; {counter}++) {body}"

    def statement(self, depth: int, is_uniform: bool) -> str:
        chance = self.random.random()
        if depth > 0 and chance < 0.2:
            return self.loop(depth, is_uniform)
        if depth > 0 and chance < 0.35:
            return f"if {self.condition()} {self.block(depth - 1, False)} else {self.block(depth - 1, False)}"
        return self.exchange() if is_uniform and chance > 0.85 else self.assignment()

    def block(self, depth: int, is_uniform: bool, most: int = 4) -> str:
        statements = (self.statement(depth, is_uniform) for _ in range(self.random.randint(most // 3, most)))
        return "{\n" + "\n".join(statements) + "\n}"

    def kernel(self) -> str:
        rows = "".join(f"global {element} *{element}_row, " for element in ELEMENTS)
        members = "".join(f"{element} {element}s[{16 // size}]; " for element, size in ELEMENTS.items())
        starts = "".join(f"{element}_row += id * {ROW};" for element in ELEMENTS)
        sums = Type("ulong", 8)
        results = "".join(f"sum = sum * 3 + {self.reshape(name, have, sums)};\n" for name, have in self.variables)
        saved, self.variables = self.variables, [("id", Type("uint", 1))]
        variables = "".join(f"{have} {name} = {self.load(have)};\n" for name, have in saved)
        self.variables = saved
        return f"""
            typedef struct {{ uchar tag; {self.array} items[5]; }} Record;
            constant uint table[6] = {{3, 1, 4, 1, 5, 9}};
            kernel void k({rows}global uint *totals, uint n) {{
                uint id = get_global_id(0), lid = get_local_id(0);
                local {self.shared} tile[{GROUP}][2];
                tile[lid][0] = tile[lid][1] = ({self.shared})(({self.shared.element})lid);
                Record record = {{1}}, spare = {{2}};
                union {{ {members}}} bits = {{{{1, 2, 3}}}};
                {starts}
                {variables}
                {self.block(2, True, most=16)}
                ulong8 sum = 0;
                {results}
                vstore8(sum, 0, ulong_row);
            }}"""
