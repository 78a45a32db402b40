#!/usr/bin/env python3
"""Measures what a launch itself costs the host: time against PoCL's, and memory over a long run."""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
POCL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
MODES = ("timing", "functional")


def numbers(command: list[str], env: dict[str, str] | None = None) -> list[float]:
    return [float(word) for word in subprocess.check_output(command, env=os.environ | (env or {})).split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warploom", default=str(HERE.parents[1] / "target/release/warploom"))
    parser.add_argument("--launches", type=int, default=10_000, help="for each timed run")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs, of which the median counts")
    parser.add_argument("--churn", type=int, default=100_000, help="launches of the run that shows memory; 0 skips it")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/launches"
        compiler = ["cc", "-O1", "-DCL_TARGET_OPENCL_VERSION=300", str(HERE / "launches.c"), "-o", program, "-lOpenCL"]
        subprocess.run(compiler, check=True)
        runners = {mode: [args.warploom, "run", "--quiet", f"--mode={mode}", "--", program] for mode in MODES}

        for style in ("queued", "waited"):
            work = [style, str(args.launches)]
            rounds = [
                numbers([program, *work], POCL) + [numbers(runner + work)[0] for runner in runners.values()]
                for _ in range(args.repeats)
            ]
            pocl, *ours = (statistics.median(column) for column in zip(*rounds, strict=True))
            ratios = ", ".join(f"{mode} {seconds / pocl:.2f} times" for mode, seconds in zip(MODES, ours, strict=True))
            print(f"{args.launches} launches, {style}: PoCL {pocl:.3f} s, {ratios}", flush=True)

        for mode, runner in runners.items() if args.churn else ():
            peaks = " ".join(f"{kib / 1024:.1f}" for kib in numbers([*runner, "churn", str(args.churn)]))
            print(f"peak MiB after each tenth of {args.churn} launches, {mode}: {peaks}", flush=True)


if __name__ == "__main__":
    main()
