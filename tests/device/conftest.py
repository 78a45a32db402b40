"""These tests use the driver inside pytest's own process. test_configurations.py runs them again in other ways."""

import os
import subprocess

import pytest
from host import Host


@pytest.fixture(scope="session")
def driver(binary):
    """Makes Warploom this process's platform, unless `warploom run` has."""
    if "WARPLOOM_SESSION" not in os.environ:
        ask = [binary, "run", "--quiet", "--", "printenv", "OCL_ICD_VENDORS"]
        os.environ["OCL_ICD_VENDORS"] = subprocess.check_output(ask, text=True).rstrip("\n")
        os.environ["WARPLOOM_QUIET"] = "1"


@pytest.fixture
def host(driver):
    host = Host()
    assert host.device.platform.name == "Warploom"
    return host


@pytest.fixture
def run(host):
    return host.run
