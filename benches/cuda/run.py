#!/usr/bin/env python3
"""Runs the CUDA programs on Warploom and compares them with a real GPU, or records them on one."""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from fnmatch import fnmatchcase
from pathlib import Path

from comparison import Row, conclude, print_row, write_rows

RECORD_REPEATS = 9
RECORD_TIMEOUT_SECONDS = 60
METRICS = {
    "warp_instructions": "smsp__inst_executed.sum",
    "registers": "launch__registers_per_thread",
    "static_shared_bytes": "launch__shared_mem_per_block_static",
    "dynamic_shared_bytes": "launch__shared_mem_per_block_dynamic",
    "dram_read_bytes": "dram__bytes_read.sum",
    "profiler_ns": "gpu__time_duration.sum",
}


class Failure(Exception):
    """A case did not run, or did not end with `ok`."""


def command_of(folder: Path, name: str) -> list[str]:
    program, case = name.split("/")
    return [str(folder / program), case]


def run_checked(command: list[str], env: dict[str, str] | None = None, timeout: float | None = None) -> None:
    try:
        done = subprocess.run(command, env=env, timeout=timeout, capture_output=True, text=True, errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(error) from error
    if done.returncode or done.stdout.splitlines()[-1:] != ["ok"]:
        reason = "\n".join(done.stderr.splitlines()[-10:]) or "no message"
        raise Failure(f"{reason} (exit status {done.returncode})")


def bare_name(signature: str) -> str:
    """A kernel's name without its namespaces, template arguments and parameters."""
    removed = 1
    while removed:
        signature, removed = re.subn(r"<[^<>]*>|\([^()]*\)", "", signature)
    return re.findall(r"\w+", signature)[-1]


def time_launches(folder: Path, name: str) -> list[Row]:
    """One run on the GPU: its launches, in the order in which they started."""
    with tempfile.NamedTemporaryFile("r") as timeline:
        env = {**os.environ, "CUDA_INJECTION64_PATH": str(folder / "timeline.so"), "TIMELINE": timeline.name}
        run_checked(command_of(folder, name), env, RECORD_TIMEOUT_SECONDS)
        launches = sorted(map(json.loads, timeline), key=lambda launch: launch["start"])
    if not launches or any(launch["end"] <= launch["start"] for launch in launches):
        raise Failure("CUPTI did not time the launches")
    return launches


def count_launches(folder: Path, name: str) -> list[Row]:
    """One run under Nsight Compute, which leaves the clocks and the caches as they are."""
    with tempfile.NamedTemporaryFile("r") as log:
        profiler = [
            "ncu",
            "--clock-control=none",
            "--cache-control=none",
            "--csv",
            "--page=raw",
            "--print-units=base",
            f"--log-file={log.name}",
            f"--metrics={','.join(METRICS.values())}",
        ]
        run_checked(profiler + command_of(folder, name), timeout=RECORD_TIMEOUT_SECONDS)
        table = [line for line in Path(log.name).read_text().splitlines() if line.startswith('"')]
    launches = list(csv.DictReader(table))[1:]  # The first row has the units.
    return [{key: round(float(row[metric].replace(",", ""))) for key, metric in METRICS.items()} for row in launches]


def summarise(times: list[int]) -> Row:
    low, median, high = statistics.quantiles(times, n=4, method="inclusive")
    return {"ns": round(median), "spread": round((high - low) / median, 3)}


def record_case(folder: Path, name: str) -> Row:
    runs = [time_launches(folder, name) for _ in range(RECORD_REPEATS)]
    shapes = [[{"kernel": bare_name(x["kernel"]), "grid": x["grid"], "block": x["block"]} for x in run] for run in runs]
    counters = count_launches(folder, name)
    if any(shape != shapes[0] for shape in shapes) or len(counters) != len(shapes[0]):
        raise Failure("the runs made different launches")
    times = [[launch["end"] - launch["start"] for launch in run] for run in runs]
    launches = [shape | summarise([run[i] for run in times]) | counters[i] for i, shape in enumerate(shapes[0])]
    return summarise([sum(run) for run in times]) | {"launches": launches}


def record(folder: Path, names: list[str], path: Path) -> int:
    rows = {}
    for name in names:
        try:
            row = rows[name] = record_case(folder, name)
        except Failure as failure:
            print(f"{name:28} WRONG: {failure}", flush=True)
            continue
        write_rows(path, rows)
        instructions = sum(launch["warp_instructions"] for launch in row["launches"])
        print(
            f"{name:28} {row['ns']:8} ns, spread {row['spread']:5.1%}, {len(row['launches']):2} launches, "
            f"{instructions / 1e6:4.1f} million warp instructions",
            flush=True,
        )
    return int(len(rows) < len(names))


def simulate(folder: Path, name: str) -> list[Row]:
    """One run on Warploom: the launches of its statistics file."""
    with tempfile.TemporaryDirectory() as work:
        stats = Path(work) / "stats.json"
        warploom = os.environ.get("WARPLOOM") or "warploom"
        run_checked([warploom, "run", "--quiet", "--stats", str(stats), "--", *command_of(folder, name)])
        try:
            launches: list[Row] = json.loads(stats.read_text())["launches"]
        except (OSError, ValueError, KeyError) as error:
            raise Failure(f"no statistics: {error}") from error
    if not launches:
        raise Failure("no launch reached Warploom")
    return launches


def compare(folder: Path, name: str, measured: Row) -> Row:
    """Whether a case is right, its error against the GPU, and the host time of the whole program."""
    started = time.perf_counter()
    try:
        launches = simulate(folder, name)
    except Failure as failure:
        print(f"{name}: {failure}", file=sys.stderr)
        launches = []
    ns = round(sum(launch["ns"] or 0 for launch in launches))  # Functional mode has no times.
    return {
        "right": bool(launches),
        "ns": ns,
        "error": ns / measured["ns"] - 1,
        "launches": len(launches),
        "host_seconds": time.perf_counter() - started,
    }


def list_cases(programs: list[Path]) -> list[str]:
    listings = ((program, subprocess.check_output([program, "--list"], text=True)) for program in programs)
    return [f"{program.name}/{case}" for program, listing in listings for case in listing.split()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="case names, such as 'kernels/*'")
    parser.add_argument("--suite", type=Path, default=Path(__file__).parent, help="folder of sources and measured/")
    parser.add_argument("--bin", type=Path, help="the Makefile's OUT (default: the suite's build/)")
    parser.add_argument("--gpu", default="h100", help="which file of measured/ to compare with")
    parser.add_argument("--max-error", type=float, help="fail above this mean error, in percent")
    parser.add_argument("--json", type=Path, help="also write the comparison here")
    parser.add_argument("--record", type=Path, help="measure this machine's GPU instead, and write the result here")
    options = parser.parse_args()
    folder = (options.bin or options.suite / "build").resolve()
    try:
        if options.record:
            known = list_cases([folder / source.stem for source in sorted(options.suite.glob("*.cu"))])
        else:
            measured = json.loads((options.suite / "measured" / f"{options.gpu}.json").read_text())
            known = list(measured)
    except (OSError, subprocess.CalledProcessError) as error:
        parser.error(str(error))
    names = [name for name in known if any(fnmatchcase(name, pattern) for pattern in options.patterns)]
    if not names:
        parser.error(f"no case matches {options.patterns}")
    needed = {name.split("/")[0] for name in names} | ({"timeline.so"} if options.record else set())
    if missing := sorted(file for file in needed if not (folder / file).exists()):
        parser.error(f"{folder} lacks {', '.join(missing)}: run make, and name its OUT with --bin")
    if options.record:
        return record(folder, names, options.record)

    rows = {}
    for name in names:
        want = measured[name]
        row = rows[name] = compare(folder, name, want)
        launches = f"launches {row['launches']:2} of {len(want['launches']):2}   "
        print_row(name, row, options.gpu, want["ns"], launches)
    return conclude(rows, options.json, options.max_error)


if __name__ == "__main__":
    sys.exit(main())
