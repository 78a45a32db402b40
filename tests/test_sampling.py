"""Sampled mode computes everything, times little, and says how sure it is."""

import csv
import json

import pytest
from outputs import EXAMPLES, launches, write_launch

SMALL = "--set=compute_units=4,l2.size=256KiB,l2.slices=4,dram.channels=4"
ITEMS = 1 << 21
START = "kernel void k(global uint *v, global uint *count) { uint g = get_global_id(0), x = v[g];\n"
SPIN = "for (uint i = 0; i < ({}); i++) x = x * x + 3; v[g] = 7 + (x == 5);".format


@pytest.fixture
def run(warploom, tmp_path):
    def run_file(file, mode, *options, status=0):
        told = warploom("launch", file, SMALL, f"--mode={mode}", *options, "--stats=s.json", status=status).stderr
        return launches(tmp_path / "s.json"), told

    return run_file


def kernel(folder, body, items=ITEMS, expect=7, more=""):
    arguments = f"arguments = {{ v = {{ count = {items}, expect = {expect} }}, count.count = 1 }}"
    return write_launch(folder, f"{START}{body} }}", f"global_size = {items}\ngroup_size = 256\n{more}\n{arguments}")


BODIES = {
    "stream": "v[g] = x + 7;",
    "arithmetic": SPIN(16),
    "ramp": SPIN("g >> 16"),
    "halves": SPIN("g >> 20 ? 1 : 24"),
}
# On a design with little to run and much bandwidth, only their waits tell the two parts apart.
LATENCIES = {
    "loads begin": "uint g = get_global_id(0); if (g >> 19) v[g] += 1; else if (g == ~0u) *v = 1;",
    "loads end": "uint g = get_global_id(0); if (g >> 19) v[g & 1023] = g; else v[g] += 1;",
}


@pytest.mark.parametrize("name", BODIES)
def test_a_long_launch_is_estimated_within_its_margin(run, tmp_path, name):
    file = kernel(tmp_path, BODIES[name])
    ((whole,), _), ((sampled,), told) = run(file, "timing"), run(file, "sampled")
    estimate = sampled["estimate"]
    assert "estimate" not in whole and "That is an estimate" in told and estimate["timed_share"] < 0.25
    assert sampled["cycles"] == pytest.approx(whole["cycles"], rel=min(estimate["margin"], 0.08))
    assert sampled["warp_instructions"] == pytest.approx(whole["warp_instructions"], rel=0.15)
    assert sampled["dram_read_bytes"] == pytest.approx(whole["dram_read_bytes"], rel=0.05)
    assert sampled["dynamic_energy_nj"] == pytest.approx(whole["dynamic_energy_nj"], rel=0.15)


@pytest.mark.parametrize("name", LATENCIES)
def test_traffic_that_costs_only_latency_is_timed_again(run, tmp_path, name):
    launch = f"global_size = {ITEMS}\ngroup_size = 64\narguments.v.count = {ITEMS}"
    file = write_launch(tmp_path, f"kernel void k(global uint *v) {{ {LATENCIES[name]} }}", launch)
    roomy = "--set=l2.size=50MiB,l2.slices=80,dram.channels=80"
    (whole,), (sampled,) = (run(file, mode, roomy)[0] for mode in ("timing", "sampled"))
    assert sampled["estimate"]["timed_share"] < 0.25
    assert sampled["cycles"] == pytest.approx(whole["cycles"], rel=0.08)
    assert sampled["dram_read_bytes"] == pytest.approx(whole["dram_read_bytes"], rel=0.15)


def test_results_repeat_on_any_number_of_threads_even_with_atomics(run, tmp_path):
    launch = f"global_size = {ITEMS}\ngroup_size = 256\n"
    launch += f'arguments = {{ v = {{ count = {ITEMS}, save = "v.npy" }}, count.count = 1 }}'
    file, results = write_launch(tmp_path, f"{START} if (g % 16 == 0) v[g] = atomic_inc(count); }}", launch), []
    for threads in (1, 4):
        results.append((run(file, "sampled", f"--threads={threads}")[0], (tmp_path / "v.npy").read_bytes()))
    assert results[0] == results[1] and results[0][0][0]["estimate"]["timed_share"] < 0.5


def test_launches_that_repeat_take_their_time_from_a_few(run, tmp_path):
    file = kernel(tmp_path, "v[g] = x + 1;", 1 << 14, expect=200, more="repeat = 200")
    whole, sampled = run(file, "timing")[0], run(file, "sampled")[0]
    assert 3 <= sum("estimate" not in launch for launch in sampled) <= 12
    assert [launch["ns"] for launch in sampled] == pytest.approx([launch["ns"] for launch in whole], rel=0.02)
    assert sampled[-1]["start_ns"] == pytest.approx(whole[-1]["start_ns"], rel=0.02)


def test_a_repeat_that_does_other_work_is_flagged_and_the_next_is_timed(run, tmp_path):
    body = "uint y = x; for (int i = 0; i < (x < 10 ? 1 : 300); i++) y = y * y + 3; v[g] = x + 1 + (y == 5);"
    sampled, _ = run(kernel(tmp_path, body, 1 << 13, expect=12, more="repeat = 12"), "sampled")
    assert sampled[9]["estimate"]["margin"] < 0.05 < sampled[10]["estimate"]["margin"] and "estimate" not in sampled[11]


def test_what_cannot_be_sampled_is_timed_whole(run, tmp_path):
    in_turn = (
        "if (get_local_id(0) == 0) { while (atomic_add(count, 0) < get_group_id(0)); atomic_inc(count); } v[g] = 7;"
    )
    files = [EXAMPLES / "pipeline.toml", kernel(tmp_path, in_turn, 1 << 17)]
    for file in files:
        assert run(file, "sampled")[0] == run(file, "timing")[0]


def test_untimed_work_groups_fault_and_hang_as_timed_ones_do(run, tmp_path):
    _, told = run(kernel(tmp_path, "v[g] = 7; if (g == 1234567) count[1] = 1;"), "sampled", "--check", status=1)
    assert "work-item (1234567, 0, 0)" in told and "out-of-bounds store" in told
    endless = kernel(tmp_path, "while (g == 1234567 && x != 1) x = x * 2 + 2; v[g] = x + 7;")
    (stopped,), _ = run(endless, "sampled", "--max-cycles=2000000", status=1)
    assert stopped["failure"] and "estimate" not in stopped


def test_a_picked_launch_finds_what_earlier_ones_left_in_the_l2(warploom, tmp_path):
    file = kernel(tmp_path, "v[g] = x + 1;", 1 << 16, expect=3, more="repeat = 3")
    cycles = []
    for picked in ("0", "0-2", "2"):
        warploom("launch", file, f"--launches={picked}", "--stats=s.json")
        cycles.append(launches(tmp_path / "s.json")[-1]["active_cycles"])
    cold, in_place, alone = cycles
    assert cold > 1.2 * in_place and alone == pytest.approx(in_place, rel=0.1)


def test_sweeps_and_reports_say_that_they_estimate(warploom, run, tmp_path, visit):
    file = kernel(tmp_path, BODIES["stream"])
    run(file, "sampled", "--report=r.html")
    assert "This is an estimate" in visit("r.html").inner_text("#verdict")
    warploom("sweep", file, SMALL, "--mode=sampled", "--vary=l2.ways=16")
    with open(tmp_path / "sweep.csv", newline="") as table:
        (row,) = csv.DictReader(table)
    (launch,) = json.loads((tmp_path / "s.json").read_text())["launches"]
    assert float(row["margin_ns"]) == pytest.approx(launch["ns"] * launch["estimate"]["margin"], abs=1)
