"""A `.cu` file as a launch file's source, a submission and a lesson."""

import re
import shutil

import pytest
from command import NVCC
from outputs import EXAMPLES, launches

pytestmark = pytest.mark.skipif(not shutil.which(NVCC), reason="nvcc is not installed")

OPENCL_WORDS = re.compile("work-item|work-group|local memory|local access|compute unit|NDRange", re.IGNORECASE)
KERNEL = """\
__global__ void sums(int *out) {
    __shared__ int tile[4][4];
    for (int column = 0; column < 4; column++) tile[threadIdx.x][column] = column + out[threadIdx.x];
    __syncthreads();
    int sum = 0;
    for (int round = 0; round < 8; round++)
        for (int column = 0; column < 4; column++) sum += ((volatile int *)tile[threadIdx.x])[column];
    out[threadIdx.x] = sum;
}
"""
LAUNCH = 'source = "sums.cu"\nglobal_size = 4\ngroup_size = 4\narguments.out = { count = 4, expect = 48 }'
SCRIPT = """\
format = 1
title = "Banks"
question = "Does padding help?"
before = "tile[4][4]"
after = "tile[4][5]"
pictures = ["mapping", "warps", "lanes", "banks"]
answer = "Each row then starts in another bank."
"""


@pytest.fixture
def lab(tmp_path):
    (folder := tmp_path / "lab").mkdir()
    for name, text in {"lesson.toml": SCRIPT, "sums.cu": KERNEL, "launch.toml": LAUNCH}.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("name", ["the task (Ada's)", "10:30"])
def test_a_submission_finds_the_tasks_header_whatever_their_names(warploom, tmp_path, name):
    (task := tmp_path / name).mkdir()
    (task / "task.h").write_text("#define STEP 2")
    (task / "task.toml").write_text('options = "-DSCALE=3"\nglobal_size = 4\narguments.v = { count = 4, expect = 6 }')
    source = '#include "task.h"\n__global__ void k(int *v) {\nint own = STEP * SCALE;\nv[threadIdx.x] = own; }'
    (tmp_path / "K.CU").write_text(source)
    warploom("launch", task / "task.toml", "--source=K.CU")
    assert "own = 6 6 6 6" in warploom("step", task / "task.toml", "--source=K.CU").stdout
    assert "this is a kernel" in warploom("launch", "K.CU", status=2).stderr


def test_a_lesson_in_a_folder(warploom, lab, tmp_path):
    text = warploom("learn", "lab", "--stats=s.json").stdout
    before, after = launches(tmp_path / "s.json")
    assert before["bank_conflicts"] > after["bank_conflicts"] == 0 and "times as fast" in text
    assert "SM 0 block 0 warp 0" in text and "lane 3, thread 3" in text and not OPENCL_WORDS.search(text)


def test_everything_is_said_in_cudas_words(warploom, lab, tmp_path, visit):
    file = lab / "launch.toml"
    summary = warploom("launch", EXAMPLES / "reduce.toml", "--stats=s.json").stderr
    assert "131072 threads in blocks of 256" in summary and "  shared memory " in summary
    assert launches(tmp_path / "s.json")[0]["language"] == "cuda"
    experiments = warploom("explain", file, "--gpu=tiny", "--report=r.html", "--csv=e.csv").stdout
    assert "shared memory and L1: --set" in experiments
    steps = warploom("step", file, "--gpu=tiny").stdout
    assert "block 0: 4 threads in 1 warp" in steps
    warploom("step", file, "--gpu=tiny", "--report=steps.html")
    pages = [visit(name).inner_text("body") for name in ("r.html", "steps.html")]
    assert "How blocks map to the hardware" in pages[0] and "Shared memory" in pages[1]
    for text in (summary, experiments, (tmp_path / "e.csv").read_text(), steps, *pages):
        assert OPENCL_WORDS.findall(text) == []


def test_what_is_a_threads_own_is_local_and_stays_so_in_the_report(warploom, tmp_path, visit):
    (tmp_path / "k.cu").write_text("""__global__ void k(int *v) { int own[64], i = threadIdx.x; // A work-item's.
        for (int n = 0; n < 64; n++) own[n] = n * i;
        for (int n = 0; n < 64; n++) i = own[i & 63] + 1; v[threadIdx.x] = i; }""")
    (tmp_path / "k.toml").write_text('source = "k.cu"\nglobal_size = 16384\ngroup_size = 256\narguments.v.count = 256')
    summary = warploom("launch", "k.toml", "--set=compute_units=4", "--report=r.html").stderr
    assert "Local memory, line" in summary and "private" not in summary
    page = visit("r.html")
    assert "cycles on local memory" in page.inner_text("#verdict") and "A work-item's." in page.inner_text("#source")
