"""What all of a run's outputs have in common: they agree, own up to failures, and destroy nothing."""

import os

import pytest
from outputs import EXAMPLES, launches, transpose, write_launch

KERNEL = '#include "step.h"\nkernel void k(global volatile int *v) { while (*v == STEP); }'


@pytest.fixture
def project(tmp_path):
    (tmp_path / "step.h").write_text("#define STEP 1")
    (tmp_path / "chip").write_text('extends = "tiny"')
    launch = write_launch(tmp_path, KERNEL, "global_size = 1\narguments.v.count = 1")
    (tmp_path / "k.cl").rename(tmp_path / "kernel")
    (tmp_path / "work").write_text(launch.read_text().replace("k.cl", "kernel"))
    (tmp_path / "link").symlink_to("step.h")
    os.link(tmp_path / "work", tmp_path / "twin")
    return tmp_path


@pytest.mark.parametrize("victim", ["work", "./kernel", "step.h", "chip", "link", "twin"])
def test_no_output_replaces_an_input(warploom, project, victim):
    before = {file: file.read_bytes() for file in project.iterdir()}
    sweep = ["sweep", "work", "--vary=compute_units=1"]
    for command in (["launch", "work", "--stats"], [*sweep, "--csv"], [*sweep, "--report"]):
        assert "would destroy" in warploom(*command, victim, "--gpu=chip", status=2).stderr
    assert before == {file: file.read_bytes() for file in project.iterdir()}


def test_outputs_replace_only_earlier_outputs(warploom, project):
    assert "a source file" in warploom("run", "--report=step.h", "--", "true", status=2).stderr
    assert "what is to be run" in warploom("run", "--trace=work", "--", "./work", status=2).stderr
    assert "two outputs" in warploom("launch", "work", "--stats=k", "--report=./k", status=2).stderr
    for _ in range(2):
        warploom("launch", "work", "--stats=v")

    (notes := project / "sweep.csv.parts/notes.json").parent.mkdir()
    notes.write_text("mine")
    warploom("sweep", "work", "--vary=compute_units=1")
    assert list(notes.parent.iterdir()) == [notes]


def test_a_stopped_launch_is_no_result(warploom, project):
    warploom("launch", "work", "--stats=good.json")
    (project / "step.h").write_text("#define STEP 0")
    summary = warploom("launch", "work", "--stats=hung.json", status=1).stderr
    assert "1 launch on h100, 1 stopped" in summary and "Limited by" not in summary and "try first" not in summary
    (verdict,) = (launch["verdict"] for launch in launches(project / "hung.json"))
    assert (verdict["limit"], verdict["findings"]) == ("stopped", [])
    diff = warploom("diff", "good.json", "hung.json").stdout
    assert diff.startswith("k: no comparison, since a launch was stopped in the second run") and "→" not in diff


def test_launches_that_overlap_count_once(warploom, tmp_path):
    summary = warploom("launch", EXAMPLES / "lessons/pipes/launch.toml", "--gpu=tiny", "--stats=s.json").stderr
    ns = max(launch["start_ns"] + launch["ns"] for launch in launches(tmp_path / "s.json"))
    assert f"2 launches on tiny, {ns} ns simulated" in summary
    assert f"All kernels: {ns} ns, the same" in warploom("diff", "s.json", "s.json").stdout


def test_diff_names_the_keys_that_differ(warploom, project):
    warploom("launch", "work", "--gpu=chip", "--stats=a.json")
    (project / "chip").write_text('extends = "tiny"\ncompute_units = 3\nlocal_memory.mapping = "xor"')
    warploom("launch", "work", "--gpu=chip", "--stats=b.json")
    lines = [line.split() for line in warploom("diff", "a.json", "b.json").stdout.splitlines()]
    assert lines[1:3] == [["compute_units", "2", "→", "3"], ["local_memory.mapping", "linear", "→", "xor"]]


def test_disasm_takes_a_launch_file_with_its_options(warploom, tmp_path):
    file = write_launch(tmp_path, "kernel void NAME() {}", 'options = "-DNAME=chosen"\nglobal_size = 1')
    assert warploom("disasm", file).stdout == warploom("disasm", "k.cl", "--options=-DNAME=chosen").stdout


def test_diff_says_what_changed(warploom, tmp_path):
    for kernel in ("tiled", "padded"):
        warploom("launch", transpose(tmp_path, kernel), f"--stats={kernel}.json", "--set=compute_units=2")
    first, *rest = (
        " ".join(line.split()) for line in warploom("diff", "tiled.json", "padded.json").stdout.splitlines()
    )
    assert first.startswith("tiled → padded: ") and first.endswith("times faster")
    assert "bank conflicts 15,872 → 0 (-100%)" in rest
    assert warploom("diff", "tiled.json", "tiled.json").stdout.endswith(", the same\n")
    warploom("launch", transpose(tmp_path, "tiled"), "--stats=untimed.json", "--mode=functional")
    assert warploom("diff", "tiled.json", "untimed.json").stdout.endswith("since a run was in functional mode\n")
    assert "tiled.cl: it is not a file of --stats" in warploom("diff", "tiled.json", "tiled.cl", status=2).stderr
