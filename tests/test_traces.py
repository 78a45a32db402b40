"""Traces load in Perfetto's engine, and agree with the statistics."""

import re
import socket
import urllib.error
import urllib.request

import pytest
from command import TESTS
from outputs import EXAMPLES, launches, query, transpose, write_launch

COUNT = "select count(*) from slice where category = '{}'"


def test_sums_over_a_full_trace_equal_the_statistics(warploom, tmp_path):
    file = transpose(tmp_path, "tiled")
    warploom("launch", file, "--stats=plain.json")
    warploom("launch", file, "--stats=s.json", "--trace=t", "--trace-units=all", "--trace-detail=instructions")
    assert launches(tmp_path / "plain.json") == launches(tmp_path / "s.json")

    (stats,) = launches(tmp_path / "s.json")
    argument = "extract_arg(arg_set_id, 'debug.{}')".format
    reasons, line, launch, groups, warps, barriers, instructions, local, sectors, conflicts = query(
        tmp_path / "t",
        "select replace(name, ' ', '_'), sum(dur) from slice where category = 'state' group by name",
        f"select sum(dur) from slice where category = 'state' and {argument('source')} like 'tiled.cl:21 %'",
        "select name, dur from slice where category = 'launch'",
        "select count(*), count(distinct t.name) from slice join track t on t.id = track_id "
        "where category = 'work-group'",
        "select count(*), sum(dur) from slice where category = 'warp'",
        COUNT.format("barrier") + " and name like 'barrier, warp _ last'",
        COUNT.format("instruction") + " and name glob 'store.*'",
        f"select sum({argument('passes')}), min({argument('served_by')}) from slice where name like 'load.local%'",
        f"select sum({argument('sectors')}), min({argument('lane_mask')}) from slice where name like 'load.global%'",
        "select round(sum(value * dur)) from (select value, lead(ts) over (order by c.id) - ts as dur "
        "from counter c join counter_track t on t.id = track_id where name = 'Bank conflicts')",
    )
    assert dict(reasons) == stats["warp_cycles"]
    assert line == [(sum(next(it for it in stats["lines"] if it["line"] == 21)["warp_cycles"].values()),)]
    assert launch == [("tiled", stats["cycles"])]
    assert groups == [(16, stats["compute_units_used"])]
    assert warps == [(128, sum(stats["warp_cycles"].values()))]
    assert barriers == [(16,)]
    assert instructions == [(stats["local_stores"] + stats["global_stores"],)]
    assert local == [(stats["local_load_passes"], "local memory")]
    assert sectors == [(stats["global_load_sectors"], "0xffffffff")]
    assert conflicts == [(stats["bank_conflicts"],)]


@pytest.mark.parametrize(("gpu", "sub_cores"), [("tiny", 1), ("h100", 4)])
def test_no_sample_exceeds_the_chips_peak(warploom, tmp_path, gpu, sub_cores):
    source = """kernel void k(global float *v) {
        local float s[128]; float x = v[get_global_id(0)]; s[get_local_id(0)] = x;
        for (int i = 0; i < 32; i++) x += s[(get_local_id(0) * 32 + i) % 128];
        for (int i = 0; i < 8; i++) x = x / 3.1 + 0.1;
        v[get_global_id(0)] = x; }"""
    file = write_launch(tmp_path, source, "global_size = 1024\ngroup_size = 64\narguments.v.count = 1024")
    warploom("launch", file, f"--gpu={gpu}", "--set=compute_units=2", "--trace=t", "--stats=s.json")
    (rates,) = query(
        tmp_path / "t",
        "select name, max(value), round(sum(value * dur)) from (select name, value, lead(ts) over "
        "(partition by name order by c.id) - ts as dur from counter c join counter_track t on t.id = track_id) "
        "where name in ('Bank conflicts', 'Issue rate') group by name",
    )
    (_, most_conflicts, conflicts), (_, most_issued, issued) = rates
    (stats,) = launches(tmp_path / "s.json")
    assert 0 < most_conflicts <= 2 and 0 < most_issued <= 2 * sub_cores
    assert (conflicts, issued) == (stats["bank_conflicts"], stats["warp_instructions"])


def test_pipes_have_a_fill_and_arrows_from_write_to_read(warploom, tmp_path):
    warploom("launch", EXAMPLES / "pipeline.toml", "--trace=t", "--stats=s.json")
    fill, flows, refusals, overlap = query(
        tmp_path / "t",
        "select min(value), max(value) from counter join counter_track t on t.id = track_id where name = 'Fill'",
        "select count(*) > 0, min(i.ts >= o.ts), min(i.name) from flow "
        "join slice o on o.id = slice_out join slice i on i.id = slice_in",
        "select sum(extract_arg(arg_set_id, 'debug.refused')) from slice where category = 'pipe'",
        "select max(ts) < min(ts + dur) from slice where category = 'launch'",
    )
    assert (fill, flows, overlap) == ([(0, 64)], [(1, 1, "read")], [(1,)])
    assert refusals == [(sum(launch["pipe_refusals"] for launch in launches(tmp_path / "s.json")),)]


def test_a_trace_keeps_to_its_size_and_says_what_it_left_out(warploom, tmp_path):
    warploom("launch", transpose(tmp_path, "tiled", 512), "--trace=t", "--trace-size=1", "--trace-units=all")
    assert (tmp_path / "t").stat().st_size < 1 << 20
    notes, groups, unfinished = query(
        tmp_path / "t",
        "select name from slice where name like 'Left out%'",
        COUNT.format("work-group"),
        "select count(*) from slice where dur < 0",
    )
    assert notes == [("Left out from here on: warps. --trace-size allows more.",)]
    assert (groups, unfinished) == ([(256,)], [(0,)])


def test_options_choose_kernels_units_and_cycles_in_every_process(warploom, tmp_path):
    program = """
        if child := os.fork(): os.waitpid(child, 0)
        host = Host()
        program = host.build("kernel void a(global int *v) { v[get_global_id(0)]++; }"
                             "kernel void b(global int *v) { *v = 1; }")
        buffer = host.buffer(ints(256))
        for kernel in (program.a, program.b): kernel(host.queue, (256,), (8,), buffer)
        host.read(buffer)
        os._exit(0)
    """
    options = ["--gpu=tiny", "--trace=t", "--trace-kernels=a,c", "--trace-units=1", "--trace-cycles=100-150"]
    assert re.findall(r"no kernel `(.)` was launched", warploom.python(program, *options).stderr) == ["c"]
    since_launch = "ts - (select min(ts) from slice where name = 'a')"
    gpus, commands, kernels, units, window = query(
        tmp_path / "t",
        "select name from track where parent_id is null and name like 'GPU%' order by name",
        "select name, count(*) from slice where category = 'launch' or name = 'read from device' group by name",
        "select distinct extract_arg(arg_set_id, 'debug.kernel') from slice where category = 'work-group'",
        "select distinct p.name from slice join track t on t.id = track_id join track p on p.id = t.parent_id "
        "where category = 'state'",
        f"select min({since_launch} + dur) >= 100, max({since_launch}) <= 150 from slice where category = 'state'",
    )
    assert gpus == [("GPU tiny",), ("GPU tiny of process 1",)]
    assert commands == [("a", 2), ("b", 2), ("read from device", 2)]
    assert (kernels, units, window) == ([("a",)], [("Compute unit 1",)], [(1, 1)])


def test_the_manuals_queries_find_something(warploom, tmp_path):
    statements = re.findall(r"```sql\n(.*?)```", (TESTS.parent / "docs/traces.md").read_text(), re.DOTALL)
    warploom("launch", transpose(tmp_path, "tiled", 64), "--trace=t")
    assert [len(rows) > 0 for rows in query(tmp_path / "t", *statements)] == [True] * 5


def test_view_serves_the_trace_to_perfetto_and_nothing_else(warploom, tmp_path):
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", 9001))
        except OSError:
            pytest.skip("another program has Perfetto's port")
    (tmp_path / "t").write_bytes(b"a trace")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with warploom.start("view", "t", "--no-browser") as server:
        url = server.stdout.readline().split("url=")[1].strip()
        assert url.startswith("http://127.0.0.1:9001/")
        with pytest.raises(urllib.error.HTTPError, match="404"):
            direct.open("http://127.0.0.1:9001/t")
        reply = direct.open(url)
        assert (reply.read(), reply.headers["Access-Control-Allow-Origin"]) == (b"a trace", "https://ui.perfetto.dev")
    assert server.returncode == 0
