"""What each lesson claims is what the simulator shows."""

import pytest
from outputs import launches


def lanes(run):
    return run["lane_instructions"] / run["warp_instructions"]


def sectors(run):
    return run["global_load_sectors"] / run["global_loads"]


CLAIMS = {
    "mapping": lambda before, after: (before["compute_units_used"], after["compute_units_used"]) == (1, 2),
    "occupancy": lambda before, after: (before["resident_groups"], after["resident_groups"]) == (1, 4),
    "divergence": lambda before, after: lanes(before) < 3 and lanes(after) == 4,
    "coalescing": lambda before, after: (sectors(before), sectors(after)) == (4, 1),
    "banks": lambda before, after: (before["local_load_passes"], after["local_load_passes"]) == (16, 4),
    "barriers": lambda before, after: after["warp_instructions"] < before["warp_instructions"],
    "atomics": lambda before, after: (before["global_atomics"], after["global_atomics"]) == (4 * 17, 4),
    "pipes": lambda before, after: before["pipe_refusals"] > 0 and after["pipe_refusals"] == 0,
}


def test_the_catalogue_has_these_lessons(warploom):
    assert [line.split()[1] for line in warploom("learn").stdout.splitlines()[:8]] == list(CLAIMS)


@pytest.mark.parametrize("name", CLAIMS)
def test_claim(warploom, tmp_path, name):
    lesson = warploom("learn", name, "--stats=s.json")
    runs = [[it for it in launches(tmp_path / "s.json") if it["process"] == process] for process in (0, 1)]
    before, after = (min(run, key=lambda launch: launch["kernel"] != "produce") for run in runs)
    assert CLAIMS[name](before, after)
    slow, fast = (max(launch["cycles"] for launch in run) for run in runs)
    assert fast < 0.92 * slow
    assert f"Before: {slow:,} cycles" in lesson.stdout and f"After: {fast:,} cycles" in lesson.stdout
    assert max(map(len, lesson.stdout.splitlines())) <= 104
    assert lesson.stderr == ""


@pytest.mark.parametrize("name", CLAIMS)
def test_a_copy_runs_and_has_no_fault(warploom, name):
    warploom("learn", name, "--copy=mine")
    warploom("launch", "mine/launch.toml", "--gpu=tiny", "--check")


def test_a_students_edit_is_drawn_and_never_overwritten(warploom, tmp_path):
    warploom("learn", "5", "--copy=mine")
    kernel = tmp_path / "mine/kernel.cl"
    kernel.write_text(kernel.read_text().replace("tile[4][4]", "tile[4][6]"))
    assert "this access takes 2 passes" in warploom("learn", "mine", "--trace=t", "--report=r").stdout
    assert "exists already" in warploom("learn", "banks", "--copy=mine", status=2).stderr
