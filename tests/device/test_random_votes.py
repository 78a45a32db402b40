"""Random control flow must bring the same lanes to each vote as running its statements in lockstep would."""

import os
import random
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyopencl as cl
import pytest

LANES, BATCH = 6, 10

Lanes = set[int]


@dataclass
class Warp:
    """The reference. `left` has the lanes that each kind of jump has taken away."""

    data: list[int]
    hashes: list[int] = field(default_factory=lambda: [0] * LANES)
    counters: dict[str, int] = field(default_factory=dict)
    left: dict[str, Lanes] = field(default_factory=lambda: {"break": set(), "continue": set(), "return": set()})

    def mix(self, lanes, value):
        for lane in lanes:
            self.hashes[lane] = (self.hashes[lane] * 67 + value) % 2**32
        return lanes


@dataclass
class Piece:
    """Source, and its meaning: a statement gives the lanes that go on, and a condition those for which it holds."""

    text: str
    run: Callable[[Warp, Lanes], Lanes]


class Generator:
    """A vote is never in an arm that leaves a loop, which the language lets run after the loop."""

    def __init__(self, seed):
        self.random, self.counters = random.Random(seed), []

    def condition(self, depth=1):
        if depth and self.random.random() < 0.5:
            a, b = self.condition(depth - self.random.randrange(2)), self.condition(0)
            if self.random.random() < 0.5:
                return Piece(f"({a.text} && {b.text})", lambda warp, lanes: b.run(warp, a.run(warp, lanes)))
            return Piece(f"({a.text} || {b.text})", lambda warp, lanes: a.run(warp, lanes) | b.run(warp, lanes))
        stride, offset = self.random.choice((0, 1, 1, 3)), self.random.randrange(200)
        counter, bound = self.random.choice(["0", *self.counters]), self.random.randint(1, 3)

        def holds(warp, lanes):
            return {n for n in lanes if warp.data[n * stride + warp.counters.get(counter, 0) + offset] < bound}

        return Piece(f"(in[lane * {stride} + {counter} + {offset}] < {bound})", holds)

    def vote(self):
        return Piece("*h = *h * 67 + sub_group_ballot(true).x;", lambda w, on: w.mix(on, sum(1 << n for n in on)))

    def work(self):
        value = self.random.randrange(100)
        return Piece(f"*h = *h * 67 + {value};", lambda warp, lanes: warp.mix(lanes, value))

    def jump(self):
        kind = self.random.choice(("break", "continue", "break", "return") if self.counters else ("return",))
        test, work = self.condition(), self.work()

        def run(warp, lanes):
            leaving = work.run(warp, test.run(warp, lanes))
            warp.left[kind] |= leaving
            return lanes - leaving

        return Piece(f"if {test.text} {{ {work.text} {kind}; }}", run)

    def choice(self, depth):
        test, yes, no = self.condition(), self.block(depth), self.block(depth, self.random.randrange(2))

        def run(warp, lanes):
            taken = test.run(warp, lanes)
            return yes.run(warp, taken) | no.run(warp, lanes - taken)

        return Piece(f"if {test.text} {yes.text} else {no.text}", run)

    def loop(self, depth):
        counter, stride, offset = f"i{depth}", self.random.randrange(2), self.random.randrange(200)
        self.counters.append(counter)
        body = self.block(depth)
        self.counters.pop()

        def run(warp, lanes):
            outer, done = warp.left, set()
            for warp.counters[counter] in range(4):
                going = {n for n in lanes if warp.counters[counter] < warp.data[n * stride + offset]}
                warp.left = outer | {"break": done, "continue": set()}
                done |= lanes - going
                lanes = body.run(warp, going) | warp.left["continue"]
            warp.left = outer
            return done

        head = f"int {counter} = 0; {counter} < in[lane * {stride} + {offset}]; {counter}++"
        return Piece(f"for ({head}) {body.text}", run)

    def statement(self, depth):
        if depth and self.random.random() < 0.6:
            return self.random.choice((self.choice, self.choice, self.loop))(depth - 1)
        return self.random.choice((self.vote, self.vote, self.work, self.jump))()

    def block(self, depth, length=None):
        statements = [self.statement(depth) for _ in range(self.random.randint(1, 3) if length is None else length)]

        def run(warp, lanes):
            for statement in statements:
                lanes = statement.run(warp, lanes)
            return lanes

        return Piece("{\n" + "\n".join(statement.text for statement in statements) + "\n}", run)


@pytest.mark.parametrize("first", range(0, int(os.environ.get("RANDOM_KERNELS", 20)), BATCH))
def test_random_votes_match_lockstep(host, first):
    bodies = {seed: Generator(seed).block(4, 2) for seed in range(first, first + BATCH)}
    program = host.build(
        "".join(
            f"""void f{seed}(global uint *h, global const int *in, int lane) {body.text}
            kernel void k{seed}(global uint *hashes, global const int *in) {{
                global uint *h = hashes + get_local_id(0);
                f{seed}(h, in, get_local_id(0));
                if ({seed} % 2) *h = *h * 67 + sub_group_ballot(true).x;
            }}"""
            for seed, body in bodies.items()
        )
    )
    for seed, body in bodies.items():
        for data in np.random.default_rng(seed).integers(0, 4, (4, 256), dtype="i4"):
            warp, hashes = Warp(data.tolist()), host.buffer(np.zeros(LANES, "u4"))
            body.run(warp, set(range(LANES)))
            if seed % 2:
                warp.mix(range(LANES), 2**LANES - 1)
            cl.Kernel(program, f"k{seed}")(host.queue, (LANES,), (LANES,), hashes, host.buffer(data))
            assert host.read(hashes, "u4") == warp.hashes, f"seed {seed}: {body.text}"
