#!/usr/bin/env python3
"""Simulates the recorded cases, and prints how far times and counters are from the real GPU's."""

import argparse
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from case import load

HERE = Path(__file__).parent
SUITES = {
    "micro": HERE,
    "builtin": HERE / "builtins",
    "app": HERE,
    "library": HERE / "libraries",
    "unseen": HERE / "unseen",
    "held_out": HERE / "libraries",
    "steady": HERE / "steady",
    "scaled": HERE / "steady",
    "short": HERE / "further",
    "long": HERE / "further",
    "blind_short": HERE / "blind",
    "blind_long": HERE / "blind",
}
COUNTERS = [
    "warp_instructions",
    "registers",
    "global_load_sectors",
    "global_store_sectors",
    "local_load_passes",
    "dram_read_bytes",
]
# A launch also reads its code and arguments from DRAM, which the model does not count.
FEWEST_COUNTED = {"dram_read_bytes": 64 << 10}
VARIANTS = [
    ["transpose_naive", "transpose_tiled", "transpose_padded"],
    ["reduce_interleaved", "reduce_tree"],
    ["gemm_naive", "gemm_tiled", "gemm_tiled_double", "gemm_blocked"],
    ["spmv_scalar", "spmv_vector"],
]
CLEAR_DIFFERENCE = 1.1


@dataclass(frozen=True)
class Result:
    name: str
    right: bool
    simulated: dict[str, float]
    measured: dict[str, float]

    def error(self, figure: str = "ns") -> float | None:
        """In percent; nothing where the GPU counted next to nothing, or was not asked."""
        measured = self.measured.get(figure, 0)
        return 100 * (self.simulated[figure] / measured - 1) if measured > FEWEST_COUNTED.get(figure, 0) else None


def simulate(run: list[str], suite: Path, patterns: list[str]) -> Iterator[Result]:
    """Runs each case with the caches as they were in its recording."""
    for warm, caches in ((False, "cold"), (True, "warm")):
        if names := [case.name for case in load(suite, patterns) if case.warm == warm]:
            yield from compare([*run, f"--caches={caches}"], suite, names)


def compare(run: list[str], suite: Path, patterns: list[str]) -> Iterator[Result]:
    """Runs `silicon.py` on Warploom, and pairs each launch's statistics with its recording."""
    with tempfile.TemporaryDirectory() as folder:
        stats, outputs = Path(folder, "stats.json"), Path(folder, "outputs.json")
        silicon = [sys.executable, str(HERE / "silicon.py"), *patterns, f"--suite={suite}", f"--json={outputs}"]
        subprocess.run([*run, "--quiet", f"--stats={stats}", "--", *silicon], stdout=subprocess.DEVNULL, check=False)
        if not outputs.exists():
            sys.exit("the cases did not run")
        launches, checked = iter(json.loads(stats.read_text())["launches"]), json.loads(outputs.read_text())
    times, counters = (json.loads((suite / f"measured/h100{end}.json").read_text()) for end in ("", "-counters"))
    for case in load(suite, patterns):
        if checked[case.name]["ns"] == 0:
            sys.exit(f"{case.name} did not run")
        *_, launch = itertools.islice(launches, 1 + case.warm)
        measured = {**counters.get(case.name, {}), "ns": times[case.name]["ns"]}
        yield Result(case.name, checked[case.name]["right"], launch, measured)


def errors(results: list[Result], figure: str = "ns") -> dict[str, float]:
    return {result.name: error for result in results if (error := result.error(figure)) is not None}


def mean_error(results: list[Result]) -> float:
    return statistics.mean(map(abs, errors(results).values()))


def print_figure(title: str, found: dict[str, float]) -> None:
    if found:
        worst = max(found, key=lambda name: abs(found[name]))
        mean = statistics.mean(map(abs, found.values()))
        print(f"{title:34} {len(found):5} {mean:9.1f}% {found[worst]:+8.1f}%  {worst}")


def print_cases(results: list[Result]) -> None:
    print(f"{'':44} {'ns':>9} {'measured':>9} {'error':>7}", *(f"{name[:12]:>12}" for name in COUNTERS))
    for result in results:
        shown = [f"{'':12}" if (error := result.error(name)) is None else f"{error:+11.0f}%" for name in COUNTERS]
        times = f"{result.simulated['ns']:9.0f} {result.measured['ns']:9} {result.error():+6.1f}%"
        print(f"{result.name:44} {times}", *shown)
    print()


def ranks(results: list[Result]) -> dict[str, bool]:
    """For each pair of variants that the GPU clearly tells apart, whether the model agrees."""
    by_name = {result.name.removeprefix("app/"): result for result in results}
    pairs = (pair for names in VARIANTS for pair in itertools.permutations(by_name.keys() & names, 2))
    return {
        f"{fast} beats {slow}": by_name[fast].simulated["ns"] < by_name[slow].simulated["ns"]
        for fast, slow in sorted(pairs)
        if by_name[fast].measured["ns"] * CLEAR_DIFFERENCE < by_name[slow].measured["ns"]
    }


def plot(groups: dict[str, list[Result]], path: Path) -> None:
    from matplotlib.figure import Figure

    columns = min(len(groups), 3)
    rows = math.ceil(len(groups) / columns)
    figure = Figure(figsize=(4.2 * columns, 4.4 * rows), layout="constrained")
    for place, (group, results) in enumerate(groups.items(), start=1):
        axes = figure.add_subplot(rows, columns, place)
        measured = [result.measured["ns"] / 1000 for result in results]
        simulated = [result.simulated["ns"] / 1000 for result in results]
        low, high = min(measured + simulated) / 1.3, max(measured + simulated) * 1.3
        axes.fill_between([low, high], [0.9 * low, 0.9 * high], [1.1 * low, 1.1 * high], color="0.88", label="±10%")
        axes.plot([low, high], [low, high], color="0.5", linewidth=0.6)
        axes.scatter(measured, simulated, s=14, color="#1f5fa8", zorder=3)
        axes.set(xscale="log", yscale="log", xlim=(low, high), ylim=(low, high), aspect="equal")
        axes.set(xlabel="Measured on an H100 (µs)", ylabel="Simulated (µs)")
        axes.set_title(f"{group}: {len(results)} cases, mean error {mean_error(results):.1f}%", fontsize=11)
        steps = (1, 2, 3, 4, 5) if high < 5 * low else (1, 2, 5) if high < 100 * low else (1,)
        ticks = [step * 10**power for power in range(5) for step in steps]
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(shown := [tick for tick in ticks if low < tick < high], list(map(str, shown)))
            axis.set_ticks([], minor=True)
        axes.legend(loc="upper left", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [f"{group}/*" for group in SUITES if group != "builtin"]
    parser.add_argument("patterns", nargs="*", default=usual, help="such as 'app/gemm*'")
    parser.add_argument("--warploom", default="warploom", help="the command to test")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the description")
    parser.add_argument("--cases", action="store_true", help="print every case")
    parser.add_argument("--plot", type=Path, help="draw simulated against measured time in this file")
    parser.add_argument("--max-error", type=float, help="fail above this mean error of any group, in percent")
    options = parser.parse_args()

    run = [options.warploom, "run", "--gpu=h100", "--mode=timing", *(f"--set={it}" for it in options.set)]
    groups = {}
    for group, suite in SUITES.items():
        if patterns := [pattern for pattern in options.patterns if pattern.startswith(f"{group}/")]:
            groups[group] = list(simulate(run, suite, patterns))
    if not groups:
        parser.error(f"a pattern must start with one of {', '.join(f'{group}/' for group in SUITES)}")
    everything = [result for results in groups.values() for result in results]

    if options.cases:
        print_cases(everything)
    print(f"{'':34} cases mean error    worst")
    for group, results in groups.items():
        for figure in ["ns"] if group in ("micro", "builtin", "steady") else ["ns", *COUNTERS]:
            print_figure(f"{group}: {'time' if figure == 'ns' else figure}", errors(results, figure))
    if agreed := ranks(everything):
        print(f"{sum(agreed.values())} of {len(agreed)} pairs of variants rank as on the GPU")
    if options.plot:
        plot(groups, options.plot)

    failures = [f"{result.name} gave wrong outputs" for result in everything if not result.right]
    failures += [f"only on the GPU, {pair}" for pair, agrees in agreed.items() if not agrees]
    if options.max_error is not None:
        failures += [f"{name} is above the limit" for name, it in groups.items() if mean_error(it) > options.max_error]
    for failure in failures:
        print(failure, file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
