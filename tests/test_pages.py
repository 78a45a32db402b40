"""A page hides no failure and no changed design, draws no effect that is not there, and suits any screen."""

import itertools
import re

import pytest
from outputs import EXAMPLES, transpose, write_launch

ADD = "kernel void add(global float *v) { v[get_global_id(0) + SHIFT] += 1; }"
BANKS = EXAMPLES / "lessons/banks/launch.toml"


def add(folder, name="k", shift=0, expect=1, items=8, more=""):
    launch = f'options = "-DSHIFT={shift}"\nglobal_size = {items}\n{more}\n'
    launch += f"arguments.v = {{ count = {items}, expect = {expect} }}"
    return write_launch(folder, ADD, launch, name)


def test_a_wrong_output_and_a_changed_design_are_shown(warploom, tmp_path, visit):
    warploom("launch", add(tmp_path, expect=2), "--set=l2.ways=4", "--report=r.html", status=1)
    page = visit("r.html")
    assert "h100 with l2.ways=4" in page.inner_text("header")
    assert "`v`" in page.inner_text("#problems") and "Nothing to fix" not in page.inner_text("#verdict")


def test_misuse_is_shown_and_so_is_a_run_without_a_launch(warploom, visit):
    program = """
        host = Host()
        try: host.kernel("kernel void k() {}")(host.queue, (4096,), (4096,))
        except cl.Error: pass
    """
    warploom.python(program, "--check", "--report=r.html", status=1)
    page = visit("r.html")
    assert "clEnqueueNDRangeKernel" in page.inner_text("#problems")
    assert page.inner_text("#empty h2") == "No kernel was launched"


def test_a_fault_is_counted_and_leads_to_its_line(warploom, tmp_path, visit):
    warploom("launch", add(tmp_path, shift=3), "--report=r.html", status=1)
    page = visit("r.html")
    assert "6 faults" in page.inner_text("header")
    page.get_by_role("link", name="Go to line 1").first.click()
    assert "SHIFT" in page.inner_text("#source .picked")


def test_the_mapping_opens_on_the_work_group_that_is_stuck(warploom, tmp_path, visit):
    source = "kernel void k(volatile global int *v) { while (get_group_id(0) == 2 && !*v); }"
    launch = "global_size = 256\ngroup_size = 64\narguments.v.count = 1"
    warploom("launch", write_launch(tmp_path, source, launch), "--report=r.html", status=1)
    page = visit("r.html")
    assert page.inner_text("#group h3").startswith("Work-group 2 never ended")
    assert page.inner_text("#mapping .readout").endswith("3 done, 1 stopped")


def test_a_pipe_has_its_name_its_capacity_and_what_was_in_it(warploom, tmp_path, visit):
    source = """kernel void put(write_only pipe int raw) { int x = 1; write_pipe(raw, &x); }
        kernel void take(read_only pipe int raw) { int x; read_pipe(raw, &x); }"""
    launch = """options = "-cl-std=CL3.0"
        pipes.p.capacity = 256
        launch = [{ kernel = "put", global_size = 96, arguments.raw = "p" },
            { kernel = "take", global_size = 32, arguments.raw = "p" }]"""
    warploom("launch", write_launch(tmp_path, source, launch), "--report=r.html")
    page = visit("r.html")
    assert re.search(r"pipe 0.*raw.*256", page.inner_text("#time"), re.DOTALL)
    fills = page.evaluate("""[...document.querySelectorAll("script.launch")].map((it) =>
        Object.values(JSON.parse(it.textContent).detail.timeline.pipes)[0].points.map(([, fill]) => fill))""")
    assert [(own[0], own[-1]) for own in fills] == [(0, 96), (96, 64)]


def test_atomics_that_collide_are_drawn_so_and_any_access_can_be_chosen(warploom, tmp_path, visit):
    source = """kernel void k(global int *v) { local int bins[32]; int l = get_local_id(0);
        bins[l] = 0; barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(bins + v[l], l); barrier(CLK_LOCAL_MEM_FENCE);
        v[l] = bins[l]; }"""
    warploom(
        "launch",
        write_launch(tmp_path, source, "global_size = 32\ngroup_size = 32\narguments.v.count = 32"),
        "--report=r.html",
    )
    page = visit("r.html")
    accesses, red = page.locator("#accesses"), page.locator("#accesses polyline[stroke='var(--bad)']")
    assert "even on the same word" in accesses.inner_text() and red.count() == 32
    page.get_by_label("Another local access").select_option(label="line 4: load, 1 pass")
    assert "by warp 0 of work-group 0" in accesses.inner_text() and red.count() == 0


def test_any_work_group_is_found_by_its_id_or_by_keyboard(warploom, tmp_path, visit):
    launch = "global_size = [512, 300]\ngroup_size = [1, 1]"
    warploom("launch", write_launch(tmp_path, "kernel void k() {}", launch), "--report=r.html")
    page = visit("r.html")
    page.get_by_label("Work-group", exact=True).fill("10, 299")
    assert page.inner_text("#group h3").startswith("Work-group (10, 299) ran")
    assert " 0 running" not in page.inner_text("#mapping .readout")
    page.locator("#grid").press("ArrowLeft")
    assert page.inner_text("#group h3").startswith("Work-group (9, 299) ran")


def test_a_long_list_of_launches_keeps_its_choice_in_view(warploom, tmp_path, visit):
    source = "kernel void Brief() {}  kernel void slow(global float *v) { for (int i = 0; i < 99; i++) *v = sin(*v); }"
    launch = """launch = [{ kernel = "Brief", global_size = 1, repeat = 1200 },
        { kernel = "slow", global_size = 1, arguments.v.count = 1 }]"""
    warploom("launch", write_launch(tmp_path, source, launch), "--report=r.html")
    page = visit("r.html")
    box, row = (page.locator(it).bounding_box() for it in ("#launches .scroll", "#launches .picked"))
    assert page.inner_text("#verdict h2") == "slow" and box["y"] <= row["y"] < box["y"] + box["height"]
    page.get_by_label("Kernel name").fill(" brief ")
    page.locator("[data-launch='7']").press("Enter")
    assert page.evaluate("document.activeElement.dataset.launch") == "7"
    page.reload()
    assert page.inner_text("#launches .picked td") == "7"


@pytest.mark.parametrize("width", [390, 1024])
def test_pages_fit_the_screen(warploom, tmp_path, visit, width):
    file = transpose(tmp_path, "tiled")
    warploom("launch", file, "--report=launch.html")
    warploom("sweep", file, "--vary=local_memory.banks=16,32", "--vary=l2.ways=8,16", "--report=sweep.html")
    for name in ("launch.html", "sweep.html"):
        page = visit(name)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert min(text.bounding_box()["height"] for text in page.locator("svg text:not(:empty)").all()[:40]) >= 9


@pytest.mark.parametrize("width", [390, 1024, 1920])
def test_every_lane_and_the_limit_beside_a_long_name_are_in_view(warploom, tmp_path, visit, width):
    source = f"kernel void {'long_' * 40}(global int *v) {{ *v = 1; }}"
    launch = "global_size = 64\ngroup_size = 64\noffset = 1000000\nrepeat = 2\narguments.v.count = 1"
    warploom("launch", write_launch(tmp_path, source, launch), "--report=r.html")
    page = visit("r.html")
    page.set_viewport_size({"width": width, "height": 800})
    page.reload()
    assert page.locator("#group td").count() == 64
    for box in ("#group .scroll", "#launches .scroll"):
        assert page.locator(box).evaluate("it => it.scrollWidth <= it.clientWidth")


def test_many_designs_and_workloads_can_be_told_apart(warploom, tmp_path, visit):
    files = [add(tmp_path, f"w{number}").name for number in range(10)]
    latencies = ",".join(map(str, range(1000, 1020)))
    warploom("sweep", files[0], "--gpu=tiny", f"--vary=dram.latency_ns={latencies}", "--report=designs.html")
    warploom("sweep", *files, "--gpu=tiny", "--vary=compute_units=2", "--report=workloads.html")
    page = visit("designs.html")
    ticks = [it.bounding_box() for it in page.locator("#keys svg text", has_text=re.compile(r"^10\d\d$")).all()]
    assert len(ticks) > 2 and all(a["x"] + a["width"] < b["x"] for a, b in itertools.pairwise(ticks))
    assert page.locator("#designs th").first.evaluate("it => getComputedStyle(it).position") == "sticky"
    marks = visit("workloads.html").locator("#keys .swatch")
    assert len(set(marks.evaluate_all("all => all.map((it) => getComputedStyle(it).backgroundColor)"))) == 10


def test_sensitivity_tells_a_failure_from_a_design_that_cannot_be(warploom, tmp_path):
    source = "kernel void k(local int *room) {}"
    launch = 'global_size = 4\narguments.room.bytes = "60 KiB"'
    design = ["--gpu=tiny", "--set=local_memory.size=64KiB,local_memory.per_work_group=64KiB"]
    shown = warploom("sweep", write_launch(tmp_path, source, launch), *design, "--sensitivity").stdout
    halved = {words[-1]: words[1] for words in map(str.split, shown.splitlines()) if len(words) == 3}
    assert (halved["local_memory.size"], halved["compute_unit.sub_cores"]) == ("failed", "none")


def test_a_key_without_an_effect_is_drawn_flat_in_a_sample(warploom, visit):
    grid = ["--vary=compute_units=1,2,4", "--vary=pipes.ports=1,2,4", "--sample=7"]
    warploom("sweep", BANKS, "--gpu=tiny", *grid, "--report=r.html")
    titles = visit("r.html").locator("#keys svg").last.locator("title").all_text_contents()
    assert len(titles) > 1 and all(title.endswith("1.00×") for title in titles)


def test_a_sweep_shows_each_workloads_failures_and_faults(warploom, tmp_path, visit):
    files = [add(tmp_path, "right"), add(tmp_path, "wrong", expect=2)]
    files.append(
        write_launch(tmp_path, ADD, 'options = "-DSHIFT=3"\nglobal_size = 8\narguments.v.count = 8', "overrun")
    )
    warploom(
        "sweep",
        *(it.name for it in files),
        "--gpu=tiny",
        "--set=l2.ways=2",
        "--vary=compute_units=1,2",
        "--report=r.html",
    )
    page = visit("r.html")
    assert "tiny with l2.ways=2" in page.inner_text("header")
    problems = page.inner_text("#problems")
    assert (
        "wrong.toml failed" in problems and "overrun.toml gave a warning" in problems and "right.toml" not in problems
    )
    cells = page.locator("#designs tbody tr").first.locator("td").all_inner_texts()[-3:]
    assert [cell.split("×")[-1] for cell in cells] == ["", "failed", " ⚠"]


def test_sensitivity_is_given_for_each_workload(warploom, tmp_path, visit):
    warploom("sweep", BANKS, add(tmp_path).name, "--gpu=tiny", "--sensitivity", "--report=r.html")
    page, rankings = visit("r.html"), []
    for workload in (1, 2):
        page.get_by_label("Workload").select_option(index=workload)
        rankings.append(page.locator("#sensitivity tbody tr").first.inner_text())
    assert "local_memory.banks" in rankings[0] and "local_memory.banks" not in rankings[1]


def test_designs_can_be_sorted_and_filtered_and_costs_differ(warploom, visit):
    grid = ["--vary=l2.ways=1,2,4", "--vary=compute_units=1,2", "--cost=10300 + l2.ways + compute_units / 10"]
    warploom("sweep", BANKS, "--gpu=tiny", *grid, "--report=r.html")
    page = visit("r.html")
    page.get_by_role("button", name="Cost").click()
    costs = page.locator("#designs tbody td:nth-child(4)")
    assert costs.all_inner_texts() == [f"10,30{ways}.{units}" for ways in (1, 2, 4) for units in (1, 2)]
    page.get_by_label("Filter").fill("ways = 2")
    assert costs.all_inner_texts() == ["10,302.1", "10,302.2"]


def test_the_experiments_of_explain_are_drawn(warploom, visit):
    warploom("explain", BANKS, "--gpu=tiny", "--report=r.html")
    assert "without its conflicts" in visit("r.html").locator("#experiments tbody tr").first.inner_text()
