"""Reading what Warploom writes: statistics, and traces through Perfetto's own engine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import playwright
from command import TESTS

EXAMPLES = TESTS.parent / "examples"
NODE = Path(playwright.__file__).parent / "driver/node"
IMPORT_ERRORS = "select name, value from stats where severity in ('error', 'data_loss') and value > 0"


def launches(path):
    return json.loads(Path(path).read_text())["launches"]


def query(trace, *statements):
    """Each statement's rows. Fails if the trace has import errors."""
    parted = [sql for statement in (IMPORT_ERRORS, *statements) for sql in ("select 1 as next", statement)]
    env = os.environ | {"PYTHON": sys.executable}
    text = subprocess.check_output([NODE, TESTS / "perfetto/query.js", trace, *parted], env=env, text=True)
    tables = [table.splitlines()[1:] for table in text.split("next\n1\n")[1:]]
    errors, *results = [[tuple(map(cell, row.split("\t"))) for row in table] for table in tables]
    assert errors == []
    return results


def cell(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def write_launch(folder, source, launch, name="k"):
    """Writes a kernel and a launch file for it, and returns the path of that."""
    (folder / f"{name}.cl").write_text(source)
    (path := folder / f"{name}.toml").write_text(f'source = "{name}.cl"\n{launch}\n')
    return path


def transpose(folder, kernel, n=128):
    """A launch file for a kernel of the example, on a smaller matrix."""
    launch = f"""
        kernel = "{kernel}"
        global_size = [{n}, {n // 4}]
        group_size = [32, 8]
        arguments = {{ out = {{ count = {n * n} }}, in = {{ count = {n * n}, fill = "index" }}, n = {n} }}
    """
    return write_launch(folder, (EXAMPLES / "transpose.cl").read_text(), launch, name=kernel)
