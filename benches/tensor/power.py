#!/usr/bin/env python3
"""Records the power that an NVIDIA GPU draws while it repeats each case: `power.py OUT.json [PATTERN...]`."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import libcuda
from case import load
from comparison import write_rows
from meter import Meter
from tensor import prepared


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--suite", type=Path, default=Path(__file__).parent)
    options = parser.parse_args()
    libcuda.start()
    meter = Meter()
    rows: dict[str, Any] = {"resting": meter.sample()}
    for case in load(options.suite, options.patterns):
        with prepared(options.suite, case) as launch:
            launch.upload()
            once = partial(launch.function.launch, case.grid, launch.values)
            rows[case.name] = meter.repeat(once, partial(libcuda.call, "cuCtxSynchronize"))
        print(case.name, rows[case.name], flush=True)
    rows["resting_after"] = meter.sample()
    write_rows(options.out, rows)


if __name__ == "__main__":
    main()
