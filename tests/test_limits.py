"""A verdict names the true limit and the true cause. Each test confirms that by changing one thing."""

import pytest
from outputs import EXAMPLES, launches, transpose, write_launch

SMALL = ["compute_units=4", "l2.size=2MiB", "l2.slices=4", "l2.sides=1", "dram.channels=4"]
START = "kernel void k(global float *v, global uint *at) { int g = get_global_id(0), n = get_global_size(0);\n"

PIPES = """kernel void put(write_only pipe int p) { for (int i = 0; i < 16; i++) while (write_pipe(p, &i)); }
    kernel void take(read_only pipe int p, global int *sum) { int all = 0;
        for (int i = 0, x; i < 16; i++) { while (read_pipe(p, &x)); all += x; }
        atomic_add(sum, all); }"""


@pytest.fixture
def run(warploom, tmp_path):
    def run_file(file, *keys):
        warploom("launch", file, *(f"--set={key}" for key in keys), "--stats=s.json", "--quiet")
        return max(launches(tmp_path / "s.json"), key=lambda launch: launch["cycles"])

    return run_file


@pytest.fixture
def kernel(tmp_path):
    def write(body, items, group=256, floats=1 << 20):
        arguments = f'v.count = {floats}, at = {{ count = {items}, fill = "random", below = {floats} }}'
        launch = f"global_size = {items}\ngroup_size = {group}\narguments = {{ {arguments} }}"
        return write_launch(tmp_path, f"{START}{body} }}", launch)

    return write


@pytest.fixture
def pipeline(tmp_path):
    def write(items, capacity):
        sizes = f"global_size = {items}, group_size = 32"
        launch = f"""options = "-cl-std=CL3.0"
            pipes.p.capacity = {capacity}
            launch = [
                {{ kernel = "put", {sizes}, arguments.p = "p" }},
                {{ kernel = "take", {sizes}, after = [], arguments = {{ p = "p", \
                    sum = {{ count = 1, expect = {120 * items} }} }} }},
            ]"""
        return write_launch(tmp_path, PIPES, launch)

    return write


def gain(before, after):
    return 1 - after["active_cycles"] / before["active_cycles"]


ROTATION = " ".join(f"x[{i}] = mad(x[{(i + 3) % 9}], x[{(i + 6) % 9}], x[{i}]);" for i in range(9))

# The kernel, its work-items, work-group and floats, the limit, and a key of its relief.
LIMITS = {
    "gather": ("at[g] = v[at[g]];", (1 << 19, 256, 1 << 26), "row_activations", "dram.activate_interval_ns"),
    "fill": (
        "for (int i = 0; i < 64; i++) ((global float4 *)v)[i * n + g] = i;",
        (8192, 1024, 1 << 21),
        "interconnect",
        "interconnect.send_width",
    ),
    "one line": (
        "for (int i = 0; i < 16; i++) at[g] += ((volatile global uint *)v)[g & 31];",
        (1 << 16,),
        "l2_crossing",
        "l2.crossing_width",
    ),
    "operands": (
        f"float x[9]; for (int i = 0; i < 9; i++) x[i] = v[g] + i;"
        f"for (int i = 0; i < 128; i++) {{ {ROTATION} }} v[g] = x[0] + x[1] + x[2];",
        (132 * 1024,),
        "register_reads",
        "units.register_reads",
    ),
    "sines": (
        "float x = v[g]; for (int i = 0; i < 64; i++) x = native_sin(x); v[g] = x;",
        (1 << 18,),
        "arithmetic",
        "units.special.lanes",
    ),
    "chase": (
        "uint i = g; for (int hop = 0; hop < 256; hop++) i = at[i & 31]; v[g] = i;",
        (32, 32),
        "latency",
        "l1.latency",
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_the_relief_of_the_named_limit_gains(run, kernel, name):
    body, sizes, limit, key = LIMITS[name]
    file = kernel(body, *sizes)
    before = run(file)
    relief = before["verdict"]["relief"]
    assert before["verdict"]["limit"] == limit and key in [change.split("=")[0] for change in relief]
    assert len(relief) <= 4 and gain(before, run(file, *relief)) > 0.2


def test_one_hot_slice_is_not_hidden_by_the_mean(run, kernel):
    verdict = run(kernel(LIMITS["one line"][0], *LIMITS["one line"][1]))["verdict"]
    assert "in one hot slice" in verdict["text"] and "imbalance" not in [it["cause"] for it in verdict["findings"]]


def test_sensitivity_covers_the_interconnects_ports(warploom, kernel):
    file = kernel("for (int i = 0; i < 16; i++) ((global float4 *)v)[i * n + g] = i;", 1024, 1024, 1 << 16)
    first = warploom("sweep", file, "--sensitivity").stdout.splitlines()[1]
    assert "send ports" in first and float(first.split("×")[0]) > 1.2


def test_a_pipes_port_can_be_the_limit(run, pipeline):
    file = pipeline(4096, 65536)
    before = run(file, "pipes.ports=1")
    assert (before["verdict"]["limit"], before["verdict"]["relief"]) == ("pipe_ports", ["pipes.ports=2"])
    assert not any("more work-groups" in finding["text"] for finding in before["verdict"]["findings"])
    assert gain(before, run(file, "pipes.ports=2")) > 0.3


def test_retries_that_collide_are_named_and_blocking_ends_them(run, pipeline):
    file = pipeline(1024, 32)
    before = run(file, "pipes.ports=32")
    assert (before["verdict"]["limit"], before["verdict"]["relief"]) == ("colliding_retries", ["pipes.blocking=true"])
    blocking = [run(file, "pipes.blocking=true", f"pipes.ports={ports}") for ports in (2, 8, 32)]
    assert gain(before, blocking[-1]) > 0.8 and all(it["pipe_refusals"] == 0 for it in blocking)
    assert [it["cycles"] for it in blocking] == sorted((it["cycles"] for it in blocking), reverse=True)


def costliest(launch):
    line = max(launch["lines"], key=lambda line: line["caused_cycles"])
    return line, line["caused_cycles"] / sum(launch["warp_cycles"].values())


def test_waiting_for_a_turn_is_caused_by_the_work_that_has_it(run, kernel):
    body = "float a = g, b = n;\nfor (int i = 0; i < 512; i++) { a = a * a + .5f; b = b * b + .5f; }\nv[g] = a + b;"
    launch = run(kernel(body, 1 << 18))
    line, share = costliest(launch)
    assert line["line"] == 3 and share > 0.85
    assert sum(line["caused_cycles"] for line in launch["lines"]) == sum(launch["warp_cycles"].values())


def test_a_line_that_waits_behind_bank_conflicts_is_not_their_cause(run, tmp_path):
    launch = run(transpose(tmp_path, "tiled", 512), "compute_units=8")
    line, share = costliest(launch)
    assert "= tile[x][row]" in line["text"] and share > 0.5


def test_data_that_is_on_its_way_is_no_hit(warploom, kernel, tmp_path):
    file = kernel("at[g] = v[get_group_id(0) * 32 + (g & 31)];", 1 << 18, 1024)
    assert "loads hit 0% in L1 (97% more were on their way)" in warploom("launch", file, "--stats=s.json").stderr
    (launch,) = launches(tmp_path / "s.json")
    assert launch["l1_load_pending_sectors"] == launch["l1_load_hit_sectors"] > 0.9 * launch["global_load_sectors"]


def test_keys_that_interact_get_a_note(run, kernel):
    reread = kernel("for (int i = 0; i < 512; i++) at[g] += v[g / 32 * 256 + g % 32 + i % 8 * 32] * i;", 512, 64)
    launch = run(reread, "l1.size=32KiB")
    assert launch["l1_bytes"] == 0 and "Local memory leaves 0" in launch["verdict"]["notes"][0]
    assert run(reread)["verdict"]["notes"] == []

    fill = kernel(LIMITS["fill"][0], *LIMITS["fill"][1])
    (note,) = run(fill, *SMALL, "l2.size=16MiB", "l2.ways=64")["verdict"]["notes"]
    assert "l2.dirty_ways" in note


def test_a_cache_that_thrashes_is_a_finding(warploom, tmp_path):
    causes = []
    for size in ("32KiB", "256KiB"):
        design = [f"--gpu={EXAMPLES}/thrashing/small_l1.toml", f"--set=l1.size={size}"]
        warploom("launch", EXAMPLES / "thrashing/nearest.toml", *design, "--stats=s.json")
        causes.append([finding["cause"] for finding in launches(tmp_path / "s.json")[0]["verdict"]["findings"]])
    assert ["l1_thrashing" in found for found in causes] == [True, False]
