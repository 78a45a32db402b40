#!/usr/bin/env python3
"""Runs suites of a built OpenCL-CTS on the platform that OCL_ICD_VENDORS selects, each test in its own process."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

# The arguments that shorten a suite, beyond --wimpy. A bare number is the count of elements.
SHORTENED = {
    "allocations": ["single", "25%"],
    "c11_atomics": ["-internalIterations", "10", "-maxDeviceThreads", "256"],
    "cl_copy_images": ["small_images", "CL_UNORM_INT16"],
    "cl_fill_images": ["small_images"],
    "cl_get_info": ["small_images"],
    "cl_read_write_images": ["small_images"],
    "image_streams": ["small_images", "no_offsets", "CL_RGBA", "CL_UNORM_INT8"],
    "samplerless_reads": ["small_images"],
    "thread_dimensions": ["-n", "64", "-b", "1048576"],
    "bruteforce": ["-[1024]", "-m"],
    "conversions": ["-[4096]", "-m"],
    "half": ["-[4096]"],
    "spirv_new": ["--spirv-binaries-path", "spirv_bin"],
    **{suite: ["1024"] for suite in ("basic", "buffers", "commonfns", "integer_ops", "relationals", "workgroups")},
}


def conversion_names() -> list[str]:
    integers = [sign + name for name in ("char", "short", "int", "long") for sign in ("u", "")]
    types = [*integers, "half", "float", "double"]
    results = types + [f"{name}_sat" for name in integers]
    roundings = ("", "_rte", "_rtp", "_rtn", "_rtz")
    return [f"{result}{rounding}_{source}" for result in results for rounding in roundings for source in types]


def test_names(binary: Path) -> list[str]:
    # It lists only its own name, under which it tests nothing and passes.
    if binary.name == "test_conversions":
        return conversion_names()
    listing = subprocess.run([binary, "--list"], capture_output=True, text=True, cwd=binary.parent).stdout
    return re.findall(r"^\t(\w+)$", listing, re.MULTILINE)


def run(binary: Path, suite: str, test: str, options: list[str], timeout: float) -> tuple[str, bytes]:
    """A test's status and output."""
    with tempfile.NamedTemporaryFile(suffix=".json") as results:
        command = [str(binary), "--wimpy", test, *options]
        env = os.environ | {"CL_CONFORMANCE_RESULTS_FILENAME": results.name}
        try:
            process = subprocess.run(
                command, cwd=binary.parent, env=env, timeout=timeout, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
        except subprocess.TimeoutExpired as expired:
            return "timeout", expired.output or b""
        verdicts = json.loads(results.read() or "{}").get("results", {})
    # `conversions` gives its verdict under its own name. A suite for an absent feature gives none.
    verdict = verdicts.get(test) or verdicts.get(suite)
    return verdict or ("crash" if process.returncode else "skip"), process.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder in which the tests were built")
    parser.add_argument("suites", nargs="+", metavar="SUITE[/REGEX]", help="such as basic, or api/^min_max")
    parser.add_argument("--timeout", type=float, default=600, metavar="S", help="for each test (600)")
    parser.add_argument("--options", metavar="WORDS", help="give the tests these, instead of what shortens them")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep each test's output here")
    parser.add_argument("--resume", action="store_true", help="do not repeat what passed or was skipped in --logs")
    args = parser.parse_args()
    failed = False
    for suite, _, pattern in (choice.partition("/") for choice in args.suites):
        binary = next(args.build.absolute().rglob(f"test_{suite}"), None) or parser.error(f"test_{suite} is not built")
        options = SHORTENED.get(suite, []) if args.options is None else args.options.split()
        counts: Counter[str] = Counter()
        for test in (name for name in test_names(binary) if re.search(pattern, name)):
            logs = list(args.logs.glob(f"{suite}/{test}.*")) if args.logs else []
            status = logs[0].suffix[1:] if logs and args.resume else ""
            if status not in ("pass", "skip"):
                start = time.monotonic()
                status, output = run(binary, suite, test, options, args.timeout)
                if status not in ("pass", "skip"):
                    print(f"{status:7} {time.monotonic() - start:6.1f}s {suite}/{test}", flush=True)
                if args.logs:
                    (args.logs / suite).mkdir(parents=True, exist_ok=True)
                    for log in logs:
                        log.unlink()
                    (args.logs / suite / f"{test}.{status}").write_bytes(output)
            counts[status] += 1
        failures = counts.total() - counts["pass"] - counts["skip"]
        failed |= failures > 0 or not counts
        print(f"{suite}: {counts['pass']} passed, {failures} failed, {counts['skip']} skipped", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
