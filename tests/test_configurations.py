"""Runs the tests of `device/` again: nothing that a kernel computes may depend on these choices."""

import shutil
import sys
from pathlib import Path

import pytest

CLANGS = [name for version in range(14, 40) if shutil.which(name := f"clang-{version}")]

CONFIGURATIONS = {
    "functional": (["--mode=functional"], {}),
    "checked": (["--mode=functional", "--check"], {}),
    "unoptimised": (["--mode=functional"], {"TEST_BUILD_OPTIONS": "-cl-opt-disable"}),
    "odd_hardware": (["--set=warp_size=6,compute_units=3,local_memory.banks=5"], {}),
    "wide_warps": (["--mode=functional", "--set=warp_size=64"], {}),
}
if len(CLANGS) > 1:
    CONFIGURATIONS["oldest_clang"] = (["--mode=functional"], {"WARPLOOM_CLANG": CLANGS[0]})


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_device(warploom, name):
    options, env = CONFIGURATIONS[name]
    tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", Path(__file__).parent / "device"]
    warploom("run", "--quiet", *options, "--", *tests, env=env)
