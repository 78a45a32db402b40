"""An experiment takes one cause away, gains what the real fix does, and leaves the outputs as they were."""

import csv
import subprocess
import sys

import pytest
from command import ROOT
from outputs import EXAMPLES, launches, transpose, write_launch

TASK = EXAMPLES / "grading/task.toml"
SUBMISSIONS = EXAMPLES / "grading/submissions"
START = """kernel void k(global int *out, global const int *in) {
    int g = get_global_id(0), l = get_local_id(0), n = get_global_size(0), x = 0; local int s[128];
"""
SYNC = "barrier(CLK_LOCAL_MEM_FENCE);"
PACKED = "packed into full warps"


@pytest.fixture
def explain(warploom, tmp_path):
    """The experiments of a workload, the best first."""

    def rows(*arguments):
        warploom("explain", *arguments, "--csv=e.csv")
        with open(tmp_path / "e.csv", newline="") as file:
            return list(csv.DictReader(file))

    return rows


@pytest.fixture
def kernel(tmp_path):
    def write(body, fixed=0, items=4096, out=""):
        launch = f"""options = "-DFIXED={fixed}"
            global_size = {items}
            group_size = 128
            arguments = {{ out = {{ count = {items}{out} }}, in = {{ count = {1 << 18}, fill = "index" }} }}"""
        return write_launch(tmp_path, f"{START}{body} }}", launch, f"k{fixed}")

    return write


def gain(warploom, slow, mended, *options):
    cycles = []
    for file in (slow, mended):
        warploom("launch", file, *options, "--stats=s.json")
        cycles.append(launches(warploom.folder / "s.json")[0]["active_cycles"])
    return 1 - cycles[1] / cycles[0]


def only(rows, words):
    (row,) = (row for row in rows if words in row["experiment"])
    return row


def test_it_predicts_what_padding_a_tile_gains(warploom, explain, tmp_path):
    slow, mended = (transpose(tmp_path, name, 512) for name in ("tiled", "padded"))
    best = explain(slow, "--set=compute_units=8")[0]
    assert best["experiment"] == "tiled.cl:21 without its conflicts"
    assert float(best["active_gain"]) == pytest.approx(gain(warploom, slow, mended, "--set=compute_units=8"), rel=0.2)


FIXES = {
    "every other lane loops": (
        "uint y = g; if (FIXED ? l < 64 : l % 2 == 0) for (int i = 0; i < 400; i++) y = y * y + g; out[g] = y;",
        PACKED,
    ),
    "counters that all add to": (
        "for (int i = 0; i < 16; i++) atomic_add(out + (FIXED ? g : l & 1), i * g);",
        "without its conflicts",
    ),
}


@pytest.mark.parametrize("name", FIXES)
def test_it_predicts_a_fix(warploom, explain, kernel, name):
    (body, words), design = FIXES[name], "--set=compute_units=2,compute_unit.sub_cores=2"
    slow, mended = kernel(body), kernel(body, fixed=1)
    predicted = float(only(explain(slow, design), words)["active_gain"])
    assert predicted > 0.4 and predicted == pytest.approx(gain(warploom, slow, mended, design), rel=0.2)


def test_it_predicts_the_fixes_of_the_lessons(binary):
    command = [sys.executable, ROOT / "benches/explanations/fixes.py", f"--warploom={binary}", "lessons/*"]
    *rows, _, _ = subprocess.check_output(command, text=True).splitlines()[1:]
    assert len(rows) == 10 and all("the fix's" in row for row in rows)
    errors = {row.split()[0]: int(row.rpartition("(")[2][:-2]) for row in rows if row.endswith("%)")}
    # Tiles cost instructions of their own, so that experiment is only a bound.
    assert errors.pop("lessons/tiling") > 0
    assert len(errors) == 8 and all(abs(error) <= 20 for error in errors.values())


def with_and_without_idle_lanes(warploom, file):
    runs = []
    for options in ([], ["--without=idle_lanes"]):
        warploom("launch", file, *options, "--stats=s.json")
        runs += launches(warploom.folder / "s.json")
    return runs


def test_packed_warps_keep_every_access_and_every_result(warploom, kernel):
    body = f"""s[l] = 1; {SYNC}
        for (int round = 0; round < 3; round++) {{
            if (l % 8 == round) for (int i = 0; i <= l % 5; i++) x += s[l] + in[(g * 5 + i) * 8] * (x < 0);
            {SYNC} }}
        atomic_add(out + g, x - (l % 8 < 3) * (l % 5 + 1) + 7);"""
    runs = real, packed = with_and_without_idle_lanes(warploom, kernel(body, out=", expect = 7"))
    assert packed["warp_instructions"] < 0.8 * real["warp_instructions"]
    assert packed["lane_instructions"] == real["lane_instructions"]
    assert len({sum(line["accessing_lanes"] for line in run["lines"]) for run in runs}) == 1
    assert packed["dram_read_bytes"] == real["dram_read_bytes"] > 0


@pytest.mark.parametrize("rounds", ["1000 + 40 * l", "1000 + 2000 * l"])
def test_packing_does_not_shorten_the_longest_loop(warploom, kernel, rounds):
    body = f"uint y = g; if (l % 32 == 0) for (int i = 0; i < in[{rounds}]; i++) y = y * y + g; out[g] = y;"
    real, packed = with_and_without_idle_lanes(warploom, kernel(body, items=128))
    assert packed["active_cycles"] == pytest.approx(real["active_cycles"], rel=0.05)


def test_atomics_whose_results_are_unused_are_packed_too(warploom, kernel):
    body = "if (l % 8 == 0) for (int i = 0; i < in[8 + l % 3]; i++) if (i < 8) atomic_add(out + g + i, 3);"
    real, packed = with_and_without_idle_lanes(warploom, kernel(body, out=", expect = 3"))
    assert packed["warp_instructions"] < 0.5 * real["warp_instructions"]


def test_loads_that_nothing_waits_for_still_take_their_bandwidth(explain, kernel):
    file = kernel("for (int i = 0; i < 64; i++) x += in[i * n + g]; out[g] = x;")
    rows = explain(file, "--set=compute_units=2,interconnect.receive_width=4")
    assert all(float(only(rows, words)["active_gain"]) < 0.05 for words in ("no wait", "loads again"))


def test_it_says_when_it_cannot_take_a_cause_away(explain, kernel):
    file = kernel("for (int i = 0; i < 16; i++) atomic_add(out + (l & 1), i * g);\nif (!g) atomic_xchg(out, 0);")
    row = only(explain(file), "without its conflicts")
    assert row["gain"] == "" and "the order of its atomics matters" in row["error"]


def test_a_submission_that_breaks_its_budget_is_explained(warploom, visit):
    done = warploom("explain", TASK, "--source", SUBMISSIONS / "slow.cl", "--report=r.html")
    assert "its budget allows at most 0" in done.stderr and "slow.cl:7 without its conflicts" in done.stdout
    page = visit("r.html")
    assert "its budget allows" in page.inner_text("#problems") and "slow.cl:7" in page.inner_text("#experiments")
    assert "results may be wrong" not in page.inner_text("#verdict")


def test_a_wrong_output_is_not_hidden_by_a_broken_budget(warploom, tmp_path):
    (tmp_path / "both.cl").write_text((SUBMISSIONS / "slow.cl").read_text().replace("= tile", "= 1 + tile"))
    done = warploom("explain", TASK, "--source=both.cl", status=1)
    assert "`out` is not as expected" in done.stderr and done.stdout == ""
    assert "both.cl" in warploom("explain", TASK, "--source=both.cl", "--csv=both.cl", status=2).stderr
