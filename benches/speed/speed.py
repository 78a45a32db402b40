#!/usr/bin/env python3
"""Measures Warploom's host time and memory against PoCL, Oclgrind and clang, all in one run."""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from subprocess import DEVNULL

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SILICON = HERE.parent / "silicon"
CUDA = HERE.parent / "cuda"
POCL = ("env", "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd")
OCLGRIND = ("env", "OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so")
MIB = 1 << 20

ADD = "kernel void add(global float *c, global float *a) { size_t i = get_global_id(0); c[i] += a[i]; }"
ADD_LAUNCH = """source = "add.cl"
global_size = {0}
group_size = 256
arguments = {{ c = {{ count = {0}, fill = 1 }}, a = {{ count = {0}, fill = 2 }} }}
"""

Rows = dict[str, dict[str, float]]


def total(rows: Rows) -> float:
    return sum(row["seconds"] for row in rows.values())


def timed(*command: str | Path, env: dict[str, str] | None = None) -> tuple[float, int]:
    """A command's seconds, and its peak memory in bytes."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL, env=os.environ | (env or {})) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - started, 1024 * usage.ru_maxrss


class Bench:
    def __init__(self, warploom: str, folder: Path, verbose: bool) -> None:
        self.warploom, self.folder, self.verbose = warploom, folder, verbose
        self.under = cache(self.run_under)

    def run_under(self, prefix: tuple[str, ...], pattern: str, suite: Path = SILICON) -> Rows:
        command = [*prefix, sys.executable, str(HERE / "run_cases.py"), str(suite), pattern]
        return json.loads(subprocess.check_output(command))

    def ours(self, *options: str) -> tuple[str, ...]:
        return (self.warploom, "run", "--quiet", *options, "--")

    def against_pocl(self, pattern: str, suite: Path) -> None:
        stats = self.folder / "stats.json"
        runs = [self.run_under(POCL, pattern, suite) for _ in range(4)][1:]  # The first fills its cache.
        pocl = sorted(runs, key=total)[1]
        functional = self.under(self.ours("--mode=functional"), pattern, suite)
        timing = self.under(self.ours(f"--stats={stats}"), pattern, suite)
        instructions = sum(launch["warp_instructions"] for launch in json.loads(stats.read_text())["launches"])
        print(f"{suite.name}/{pattern}: {instructions / 1e6:.0f} million warp instructions, PoCL {total(pocl):.2f} s")
        for mode, rows in (("timing", timing), ("functional", functional)):
            print(
                f"  {mode}: {total(rows):.2f} s, {total(rows) / total(pocl):.1f} times PoCL, "
                f"{instructions / total(rows) / 1e6:.1f} million a second, "
                f"{max(row['bytes'] for row in rows.values()) / MIB:.0f} MiB beyond the buffers"
            )
        for name in timing if self.verbose else ():
            print(f"    {name:28}", *(f"{rows[name]['seconds']:8.3f}" for rows in (pocl, functional, timing)))

    def cuda(self) -> None:
        """Replays captures, so that no host program's own time counts. Compiling does, in both languages."""
        subprocess.run(["make", "--silent", "-C", CUDA], check=True)
        cases = (name.split("/") for name in json.loads((CUDA / "measured/h100.json").read_text()))
        programs = {
            "OpenCL": (sys.executable, str(SILICON / "silicon.py"), "app/*"),
            "CUDA": ("sh", "-c", ";".join(shlex.join([f"{CUDA}/build/{program}", case]) for program, case in cases)),
        }
        rates = {}
        for name, program in programs.items():
            capture, stats = self.folder / name, self.folder / "stats.json"
            subprocess.run([*self.ours("--mode=functional", f"--capture={capture}"), *program], capture_output=True)
            seconds, _ = timed(self.warploom, "launch", capture, f"--stats={stats}")
            rates[name] = sum(it["warp_instructions"] for it in json.loads(stats.read_text())["launches"]) / seconds
        print(f"CUDA: {rates['CUDA'] / 1e6:.1f} million a second, {rates['CUDA'] / rates['OpenCL']:.0%} of OpenCL's")

    def threads(self) -> None:
        one, two = (total(self.under(self.ours(f"--threads={count}"), "*", SILICON / "unseen")) for count in (1, 2))
        print(f"unseen/*, timing: {one:.1f} s on one thread and {two:.1f} s on two, {one / two:.2f} times faster")

    def outputs(self) -> None:
        plain = total(self.under(self.ours("--threads=2"), "app/*"))
        for option in ("trace", "report"):
            path = self.folder / option
            ratio = total(self.under(self.ours("--threads=2", f"--{option}={path}"), "app/*")) / plain
            print(f"app/* with --{option}: {ratio:.2f} times the host time, {path.stat().st_size / MIB:.0f} MiB")

    def oclgrind(self) -> None:
        pairs: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
            "timing against Oclgrind": ((), ()),
            "--check against Oclgrind --data-races": (("--check",), ("OCLGRIND_DATA_RACES=1",)),
        }
        for name, (own, theirs) in pairs.items():
            peer = total(self.under((*OCLGRIND, *theirs), "small/*"))
            ours = total(self.under(self.ours(*own), "small/*"))
            print(f"small/*, {name}: {ours:.2f} s and {peer:.1f} s, {peer / ours:.1f} times faster")

    def add_launch(self, items: int) -> Path:
        (self.folder / "add.cl").write_text(ADD)
        (path := self.folder / "add.toml").write_text(ADD_LAUNCH.format(items))
        return path

    def scaling(self) -> None:
        sizes = (8 * MIB, 80 * MIB)
        (small, _), (large, peak) = (timed(self.warploom, "launch", self.add_launch(items)) for items in sizes)
        beyond = (peak - 8 * sizes[1]) / MIB
        print(f"ten times the work-items: {large / small:.1f} times the host time, {beyond:.0f} MiB beyond the buffers")

    def start(self) -> None:
        launch_file, clang = self.add_launch(1024), os.environ.get("WARPLOOM_CLANG") or str(shutil.which("clang"))
        flags = ("-x", "cl", "-target", "spir64", "-O2", "-S", "-emit-llvm", "-gline-tables-only", "-o", os.devnull)
        rounds = []
        for number in range(21):
            env = {"WARPLOOM_CLANG": clang, "WARPLOOM_COMPILER_CACHE": str(self.folder / f"cache{number}")}
            cold, warm = (timed(self.warploom, "launch", launch_file, env=env)[0] for _ in range(2))
            rounds.append((timed(clang, *flags, self.folder / "add.cl")[0], cold, warm))
        alone, cold, warm = map(statistics.median, zip(*rounds, strict=True))
        print(f"a small kernel: clang {1000 * alone:.0f} ms; {cold / alone:.2f} times that, {warm / alone:.2f} cached")

    def sweep(self) -> None:
        command = (
            self.warploom,
            "sweep",
            ROOT / "examples/transpose.toml",
            "--quiet",
            f"--csv={self.folder}/sweep.csv",
        )
        grid = ("--vary=local_memory.banks=8,16,32,64", "--vary=local_memory.mapping=linear,xor")
        rounds = [[timed(*command, *grid, f"--threads={count}")[0] for count in (1, 2)] for _ in range(3)]
        one, two = map(statistics.median, zip(*rounds, strict=True))
        print(f"a sweep of 8 designs: {one:.1f} s on one core and {two:.1f} s on two, {one / two:.2f} times faster")

    def launches(self) -> None:
        subprocess.run(
            [sys.executable, HERE.parent / "launches/launches.py", f"--warploom={self.warploom}"], check=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="app, unseen, cuda, threads, outputs, oclgrind, scaling, start, sweep, launches"
    )
    parser.add_argument("--warploom", default=str(ROOT / "target/release/warploom"))
    parser.add_argument("--verbose", action="store_true", help="print each case's seconds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.warploom, Path(folder), options.verbose)
        parts: dict[str, Callable[[], None]] = {
            "app": partial(bench.against_pocl, "app/*", SILICON),
            "unseen": partial(bench.against_pocl, "*", SILICON / "unseen"),
        }
        methods = (
            bench.cuda,
            bench.threads,
            bench.outputs,
            bench.oclgrind,
            bench.scaling,
            bench.start,
            bench.sweep,
            bench.launches,
        )
        parts |= {method.__name__: method for method in methods}
        if unknown := set(options.parts) - set(parts):
            parser.error(f"there is no part {unknown.pop()}")
        for name in options.parts or parts:
            parts[name]()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
