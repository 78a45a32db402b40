#!/usr/bin/env python3
"""Runs cases of ../silicon on the first OpenCL device, and prints their host time and memory as JSON."""

import json
import re
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "silicon"))

from case import load  # noqa: E402
from silicon import prepared  # noqa: E402

from opencl import DEVICE_TYPE_ALL, Device  # noqa: E402


def memory(field: str) -> int:
    """A size from the process's status, in bytes."""
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def main() -> None:
    suite, pattern = Path(sys.argv[1]), sys.argv[2]
    before_device = memory("VmRSS")
    device, rows = Device(DEVICE_TYPE_ALL), {}
    for case in load(suite, [pattern]):
        with prepared(device, suite, case) as launch:
            launch.upload()
            Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
            started = time.perf_counter()
            launch.run()
            seconds = time.perf_counter() - started
            # Each array is held twice: by NumPy, and as a buffer.
            buffers = 2 * sum(array.nbytes for array in launch.arrays.values())
            rows[case.name] = {"seconds": seconds, "bytes": memory("VmHWM") - before_device - buffers}
    json.dump(rows, sys.stdout)


if __name__ == "__main__":
    main()
