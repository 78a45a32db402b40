#!/usr/bin/env python3
"""For slow kernels with a known fix: is the costliest line the one to fix, and does `explain` predict the gain?

pairs.py says which cause each fix takes away. The prediction is what the experiment on that cause gains, on the line
where it gains most. A fix that changes the algorithm has no such experiment, and counts as not predicted.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pairs import Pair, all_pairs

TOLERANCE = 0.2


def launch(warploom: str, options: tuple[str | Path, ...], folder: Path) -> dict[str, Any]:
    """A slow kernel may break its budget, and nothing else may go wrong."""
    (path := folder / "s.json").unlink(missing_ok=True)
    done = subprocess.run([warploom, "launch", *options, "--quiet", f"--stats={path}"], capture_output=True, text=True)
    stats = json.loads(path.read_text()) if path.exists() else {}
    if done.returncode and {problem["kind"] for problem in stats.get("problems", [])} != {"budget"}:
        raise SystemExit(done.stderr)
    return stats["launches"][0]


def prediction(warploom: str, pair: Pair, folder: Path) -> float | None:
    if pair.fix.cause is None:
        return None
    command = [warploom, "explain", *pair.slow, *pair.design, "--quiet", f"--csv={folder}/e.csv"]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise SystemExit(done.stderr)
    with open(folder / "e.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if pair.fix.cause in row["experiment"] and not row["error"]]
    return max((float(row["active_gain"]) for row in rows), default=None)


def judge(warploom: str, pair: Pair, folder: Path) -> tuple[bool, bool]:
    slow, mended = (launch(warploom, workload + pair.design, folder) for workload in (pair.slow, pair.mended))
    costliest = max(slow["lines"], key=lambda line: line["caused_cycles"])
    is_named = pair.fix.line in costliest["text"]
    gain = 1 - mended["active_cycles"] / slow["active_cycles"]
    predicted = prediction(warploom, pair, folder)
    named = "the fix's" if is_named else f"line {costliest['line']}"
    told = "no experiment" if predicted is None else f"{predicted:4.0%} ({predicted / gain - 1:+.0%})"
    print(f"{pair.name:26} {named:14} {gain:4.0%}  {told}", flush=True)
    return is_named, predicted is not None and abs(predicted / gain - 1) <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'lessons/*'")
    parser.add_argument("--warploom", default="warploom", help="the command to test")
    options = parser.parse_args()
    print(f"{'':26} costliest line gain  predicted")
    with tempfile.TemporaryDirectory() as name:
        pairs = [pair for pair in all_pairs(Path(name)) if any(fnmatch(pair.name, it) for it in options.patterns)]
        results = [judge(options.warploom, pair, Path(name)) for pair in pairs]
    named, predicted = (sum(result[part] for result in results) for part in (0, 1))
    print(f"\nOf {len(results)} pairs, the costliest line is the fix's in {named},", end=" ")
    print(f"and the gain is predicted within {TOLERANCE:.0%} in {predicted}.")


if __name__ == "__main__":
    main()
