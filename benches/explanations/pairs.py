"""Slow kernels with a known fix, from the lessons, the examples and `app/*`."""

import json
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
EXAMPLES, SILICON = ROOT / "examples", ROOT / "benches/silicon"
sys.path.insert(0, str(SILICON))

from case import Case, Output, load  # noqa: E402

# The causes that fixes take away, each in the words of its experiment.
CONFLICTS = "without its conflicts"
SCATTERING = "coalesced"
DIVISION = "with its division free"
IDLE_LANES = "packed into full warps"
LOAD_LATENCY = "with no wait for its loads"
REREADING = "with what it loads again"
FOOTPRINT = "with no limit from its registers"


@dataclass(frozen=True)
class Fix:
    line: str
    """A part of the line whose accesses or lanes it changes."""
    cause: str | None
    """None if it changes the algorithm."""


@dataclass(frozen=True)
class Pair:
    name: str
    fix: Fix
    slow: tuple[str | Path, ...]
    """The workload, with any `--source`."""
    mended: tuple[str | Path, ...]
    design: tuple[str, ...] = ()


LESSONS = {
    "atomics": Fix("atomic_add(total, row", CONFLICTS),
    "banks": Fix("tile[i][column]", CONFLICTS),
    "barriers": Fix("sums[list][i + step]", IDLE_LANES),
    "coalescing": Fix("total += scores", SCATTERING),
    "divergence": Fix("x = x * x", IDLE_LANES),
    "indexing": Fix("[row * ", SCATTERING),
    "latency": Fix("sum += in", LOAD_LATENCY),
    "occupancy": Fix("2 * in[i]", FOOTPRINT),
    "scan": Fix("sum += sums[other]", None),
    "tiling": Fix("sum += a[", REREADING),
}

# A launch file, and its slow and its mended kernel.
KERNELS = {
    ("transpose.toml", "naive", "padded"): Fix("out[x * n", SCATTERING),
    ("transpose.toml", "tiled", "padded"): Fix("= tile[x][row]", CONFLICTS),
    ("reduce.toml", "sum_with_atomics", "sum_in_blocks"): Fix("atomicAdd(total, values", CONFLICTS),
}

# Cases differ in size, so one kernel gets the other's data, and so many work-items for each of the other's.
SLOW, MENDED = 0, 1
CASES = {
    ("transpose_naive", "transpose_padded", SLOW, (1, 1 / 4)): Fix("out[x * n", SCATTERING),
    ("transpose_tiled", "transpose_padded", SLOW, (1, 1)): Fix("= tile[x][y + j]", CONFLICTS),
    # The compiler turns this kernel's `if` into guards, so no warp diverges.
    ("reduce_interleaved", "reduce_tree", SLOW, (1,)): Fix("id % (2 * step)", DIVISION),
    ("gemm_naive", "gemm_tiled", SLOW, (1, 1)): Fix("sum += a[", REREADING),
    ("gemm_tiled", "gemm_blocked", SLOW, (1 / 4, 1 / 4)): Fix("sum += tile_a[", None),
    # On the short rows of the first case, the second kernel is no fix: it is slower.
    ("spmv_scalar", "spmv_vector", MENDED, (1 / 16,)): Fix("sum += values[i]", SCATTERING),
}


def lessons(folder: Path) -> Iterator[Pair]:
    for name, fix in LESSONS.items():
        slow, mended = EXAMPLES / "lessons" / name, folder / name
        lesson = tomllib.loads((slow / "lesson.toml").read_text())
        mended.mkdir()
        for file in slow.iterdir():
            (mended / file.name).write_text(file.read_text().replace(lesson["before"], lesson["after"]))
        design = ("--gpu=tiny", *(f"--set={it}" for it in lesson.get("set", [])))
        yield Pair(f"lessons/{name}", fix, (slow / "launch.toml",), (mended / "launch.toml",), design)


def examples(folder: Path) -> Iterator[Pair]:
    def variant(file: str, kernel: str) -> tuple[str | Path, ...]:
        text = (EXAMPLES / file).read_text()
        keys = tomllib.loads(text)
        (path := folder / f"{kernel}.toml").write_text(text.replace(f'"{keys["kernel"]}"', f'"{kernel}"'))
        return path, f"--source={EXAMPLES / keys['source']}"

    for (file, slow, mended), fix in KERNELS.items():
        yield Pair(f"examples/{slow}", fix, variant(file, slow), variant(file, mended))
    task = EXAMPLES / "grading/task.toml"
    submissions = ((task, f"--source={task.parent}/submissions/{name}.cl") for name in ("slow", "right"))
    yield Pair("examples/grading", Fix("= tile[x][y]", CONFLICTS), next(submissions), next(submissions))


def write_launch(case: Case, path: Path) -> Path:
    source = str(SILICON / "kernels" / case.file)
    keys = {"source": source, "options": case.options, "kernel": case.kernel}
    sizes = {"global_size": case.items, "group_size": case.group}
    lines = [f"{key} = {json.dumps(value)}" for key, value in (keys | sizes).items()]
    for position, argument in enumerate(case.args()):
        if isinstance(argument, np.generic):
            lines.append(f"arguments.{position} = {argument}")
        else:
            data = path.with_suffix(f".{position}.npy")
            np.save(data, argument.data if isinstance(argument, Output) else argument)
            lines.append(f'arguments.{position}.file = "{data.name}"')
    path.write_text("\n".join(lines))
    return path


def cases(folder: Path) -> Iterator[Pair]:
    known = {case.name.removeprefix("app/"): case for case in load(SILICON, ["app/*"])}
    for (slow, mended, owner, factors), fix in CASES.items():
        both = [known[slow], known[mended]]
        items = tuple(int(size * factor) for size, factor in zip(both[owner].items, factors, strict=True))
        both[1 - owner] = replace(both[1 - owner], items=items, args=both[owner].args)
        files = tuple(write_launch(case, folder / f"{slow}{side}.toml") for side, case in enumerate(both))
        yield Pair(f"app/{slow}", fix, files[:1], files[1:], ("--caches=cold",))


def all_pairs(folder: Path) -> list[Pair]:
    """Writes the launch files that they need into `folder`."""
    return [*lessons(folder), *examples(folder), *cases(folder)]
