"""Runs the tests of `device/` again: nothing that a kernel computes may depend on these choices."""

import re
import shutil
import sys

import pytest
from command import TESTS
from outputs import launches

DEVICE_TESTS = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", TESTS / "device"]
CLANGS = [name for version in range(14, 40) if shutil.which(name := f"clang-{version}")]

CONFIGURATIONS = {
    "functional": (["--mode=functional"], {}),
    "unoptimised": (["--mode=functional"], {"TEST_BUILD_OPTIONS": "-cl-opt-disable"}),
    "odd_hardware": (["--set=warp_size=6,compute_units=3,local_memory.banks=5"], {}),
    "wide_warps": (["--mode=functional", "--set=warp_size=64"], {}),
    "few_registers": (["--mode=functional", "--set=compute_unit.registers_per_lane=16"], {}),
}
if len(CLANGS) > 1:
    CONFIGURATIONS["oldest_clang"] = (["--mode=functional"], {"WARPLOOM_CLANG": CLANGS[0]})


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_device(warploom, name):
    options, env = CONFIGURATIONS[name]
    warploom("run", "--quiet", *options, "--", *DEVICE_TESTS, env=env)


def test_the_checks_find_no_fault_in_their_kernels(warploom, tmp_path):
    # The status is 1, as some of the tests misuse the API on purpose.
    result = warploom("run", "--quiet", "--mode=functional", "--check", "--stats=s", "--", *DEVICE_TESTS, status=1)
    assert re.match(r"\d+ passed", result.stdout.splitlines()[-1]), result.stdout
    ran = launches(tmp_path / "s")
    # One test makes a fault, to see which line it quotes.
    faults = [fault for launch in ran for fault in launch["faults"] if "v[4] = A;" not in fault["message"]]
    assert len(ran) > 100 and faults == []
