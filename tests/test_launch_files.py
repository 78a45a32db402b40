"""`warploom launch` on launch files, and `disasm` and `gpus`."""

import signal
import time

import numpy as np
import pytest
from outputs import EXAMPLES, launches, query, write_launch

SCALE = """kernel void scale(global float *out, global const float *in, float by, local int *scratch) {
    out[get_global_id(0)] = by * in[get_global_id(0)];
}"""

GOOD = """global_size = 4
[arguments]
out = { count = 4, expect = [0, 2, 4, 6] }
in = { count = 4, fill = "index" }
by = 2
scratch = { bytes = "1 KiB" }"""


def test_arrays_come_from_and_go_to_numpy_files(warploom, tmp_path, mode):
    values = np.arange(12, dtype="f4").reshape(3, 4)
    np.save(tmp_path / "in.npy", values)
    np.save(tmp_path / "twice.npy", 2 * values)
    launch = """
        buffers.a = { file = "in.npy", save = "a.npy" }
        buffers.b = { count = 12, expect = "twice.npy" }
        [[launch]]
        global_size = 12
        arguments = { out = "b", in = "a", by = 2, scratch.count = 1 }
        [[launch]]
        global_size = [12]
        repeat = 2
        arguments = { out = "a", in = "a", by = 1.5, scratch.bytes = 4 }
    """
    warploom("launch", write_launch(tmp_path, SCALE, launch), "--out=results", mode)
    np.testing.assert_array_equal(np.load(tmp_path / "results/a.npy"), 2.25 * values, strict=True)


def test_vectors_structs_and_named_types(warploom, tmp_path):
    np.save(tmp_path / "s.npy", np.array([(3, 0.5)], np.dtype([("n", "i1"), ("x", "f4")], align=True)))
    source = """typedef double real;  typedef struct { char n; float x; } S;
        kernel void k(global real *out, S s, int3 v, real r, global uchar *dice) {
            out[0] = s.n * s.x + v.z + r;
            for (int i = 0; i < 99; i++) out[1] = max(out[1], (real)dice[i]);
        }"""
    launch = """global_size = 1
        [arguments]
        out = { type = "double", count = 2, expect = [31.75, 5] }
        s.file = "s.npy"
        v = [10, 20, 30]
        r = { type = "float64", value = 0.25 }
        dice = { count = 99, fill = "random", below = 6 }"""
    warploom("launch", write_launch(tmp_path, source, launch))


@pytest.mark.parametrize("end", [b"\r\n", b"\r"])
def test_files_as_people_save_them(warploom, tmp_path, end):
    (folder := tmp_path / "my kérnels").mkdir()
    (folder / "factor.h").write_text("#define TIMES *")
    source = '#include "factor.h" // déjà vu\n' + SCALE.replace("by * in", "by TIMES in")
    file = write_launch(folder, source, "# größe\n" + GOOD.replace("1 KiB", "1KiB"), name="a b")
    for path, its_end in ((file, b"\r\n"), (folder / "a b.cl", end)):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", its_end))
    assert "a b.cl:3 out[get_global_id(0)]" in warploom("launch", file).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("global_size", "globalsize", "k.toml:2: unknown field `globalsize`"),
        ("global_size = 4", "global_size = 4\nformat = 9", "k.toml:3: this Warploom reads format 1, not 9"),
        ("global_size = 4", 'global_size = "4"', "k.toml:2: expected a whole number"),
        ("global_size = 4", "global_size = 4\ngroup_size = 3", "k.toml:2: the work-group size 3 does not divide"),
        ("global_size = 4", "global_size = 4\ngroup_size = [2, 2]", "k.toml:2: `group_size` and `offset` need"),
        ("global_size = 4", 'global_size = 4\nkernel = "scal"', "k.toml:3: there is no kernel `scal`; the program has"),
        ("global_size = 4", "global_size = 4294967296", "k.toml:2: expected a whole number below 2³²"),
        ("global_size = 4", "global_size = 4\nrepeat = 1000001", "k.toml:2: with `repeat`, a file has at most 1000000"),
        ("by = 2", "", "k.toml:2: the argument `by` is missing; kernel `scale` takes: out, in, by, scratch"),
        ("by = 2", "bye = 2", "k.toml:6: there is no argument `bye`"),
        ("by = 2", 'by = "2"', 'k.toml:6: argument `by`: "2" is not a number of type float32'),
        ("by = 2", "by = [1, 2]", "k.toml:6: argument `by`: a float has 4 bytes, and this has 8"),
        ('{ count = 4, fill = "index" }', "4", "k.toml:5: argument `in`: it takes a buffer"),
        ('{ count = 4, fill = "index" }', '{ file = "gone.npy" }', "gone.npy: No such file"),
        ('{ count = 4, fill = "index" }', '{ file = "f8.npy" }', "f8.npy holds float64, and the kernel takes float32"),
        ('{ count = 4, fill = "index" }', '{ file = "cut.npy" }', "cut.npy: it was cut short"),
        ('count = 4, fill = "index"', "count = 1e3", "k.toml:5: argument `in`: invalid type: floating point"),
        ('count = 4, fill = "index"', "count = 9000000000000000000", "k.toml:5: argument `in`: "),
        ("expect = [0, 2, 4, 6]", 'save = "../out.npy"', "k.toml:4: argument `out`: `save` takes a plain name"),
        ('"1 KiB"', '"1 GiB"', "k.toml:2: a work-group of scale needs 1073741824 bytes of local memory"),
    ],
)
def test_a_mistake_is_named_with_its_line(warploom, tmp_path, old, new, message):
    np.save(tmp_path / "f8.npy", np.zeros(4))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "f8.npy").read_bytes()[:-1])
    assert message in warploom("launch", write_launch(tmp_path, SCALE, GOOD.replace(old, new)), status=2).stderr


def test_missing_files_and_build_errors(warploom, tmp_path):
    assert "cannot read gone.toml: No such file" in warploom("launch", "gone.toml", status=2).stderr
    file = write_launch(tmp_path, SCALE.replace("by *", "bye *"), GOOD)
    assert "k.cl:2:29: error: use of undeclared identifier 'bye'" in warploom("launch", file, status=2).stderr
    (tmp_path / "k.cl").unlink()
    assert "k.toml:1: cannot read " in warploom("launch", file, status=2).stderr


def test_a_source_that_exhausts_clang_is_refused(warploom, tmp_path):
    (tmp_path / "k.cl").write_text("constant int table[1000000000] = {[0 ... 999999999] = 3};")
    message = warploom("disasm", "k.cl", status=2).stderr
    assert "k.cl: error: clang did not finish" in message and "2 GiB" in message


def test_filling_more_than_the_host_has_is_refused(warploom, tmp_path):
    # No pattern has this name, so that a missing check cannot exhaust the machine.
    launch = GOOD.replace('count = 4, fill = "index"', 'bytes = "1000 GiB", fill = "none"')
    refused = warploom("launch", write_launch(tmp_path, SCALE, launch), "--set=dram.size=1024GiB", status=2)
    assert "k.toml:5: argument `in`: `fill` needs 1024000 MiB of this machine's memory" in refused.stderr


def test_one_expected_number_stands_for_a_whole_large_buffer(warploom, tmp_path):
    source = "kernel void k(global int *a) { a[700001] = 3; }"
    launch = 'global_size = 1\narguments.a = { count = 900000, fill = 7, expect = 7, save = "a.npy" }'
    failed = warploom("launch", write_launch(tmp_path, source, launch), status=1)
    assert "1 of 900000 values differ; the first is number 700001, which is 3 and not 7" in failed.stderr
    assert np.flatnonzero(np.load(tmp_path / "a.npy") != 7).tolist() == [700001]


@pytest.mark.parametrize("command", [("launch", "gone.toml"), ("gpus",), ("doctor",), ("learn", "banks")])
def test_a_full_disk_under_the_terminal_streams_is_a_plain_failure(warploom, command):
    with open("/dev/full", "w") as full:
        assert warploom.start(*command, stdout=full, stderr=full).wait() == 2


def test_an_output_must_be_a_file(warploom, tmp_path):
    refused = warploom("launch", write_launch(tmp_path, SCALE, GOOD), "--stats=/dev/stdout", status=2)
    assert "cannot write /dev/stdout: it must be a file, not a pipe" in refused.stderr


def test_an_unexpected_output_fails(warploom, tmp_path):
    failed = warploom("launch", write_launch(tmp_path, SCALE, GOOD.replace("4, 6]", "5, 7]")), status=1)
    assert (
        "k.toml:4: `out` is not as expected: 2 of 4 values differ; the first is number 2, which is 4 and not 5"
        in failed.stderr
    )


def test_saving_does_not_follow_a_link(warploom, tmp_path):
    (precious := tmp_path / "precious").write_text("kept")
    (tmp_path / "out.npy").symlink_to(precious)
    warploom("launch", write_launch(tmp_path, SCALE, GOOD.replace("expect = [0, 2, 4, 6]", 'save = "out.npy"')))
    assert (precious.read_text(), np.load(tmp_path / "out.npy").tolist()) == ("kept", [0, 2, 4, 6])


def test_a_producer_and_a_consumer_run_at_once(warploom, mode):
    assert "2 launches" in warploom("launch", EXAMPLES / "pipeline.toml", "--check", mode).stderr


def test_an_interrupt_keeps_the_finished_launches(warploom, tmp_path):
    source = "kernel void k(global volatile int *v, int endless) { do v[0]++; while (endless); }"
    launch = "[[launch]]\nglobal_size = 1\narguments = {{ v.count = 1, endless = {} }}\n".format
    with warploom.start(
        "launch", write_launch(tmp_path, source, launch(0) + launch(1)), "--stats=s", "--trace=t"
    ) as run:
        while not (tmp_path / "s").exists() or '"kernel"' not in (tmp_path / "s").read_text():
            time.sleep(0.05)
        time.sleep(0.5)
        run.send_signal(signal.SIGINT)
        assert "interrupted" in run.communicate()[1]
    assert run.returncode == 130
    assert [launch["failure"] for launch in launches(tmp_path / "s")] == [None, "the launch was interrupted"]
    assert query(tmp_path / "t", "select count(*) from slice where category = 'launch'") == [[(2,)]]


def test_a_full_disk_keeps_what_was_written(warploom, tmp_path):
    program = """
        import resource, signal
        host = Host()
        kernel, buffer = host.kernel("kernel void k(global int *v) { *v += 1; }"), host.buffer(ints(1))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        for _ in range(100): kernel(host.queue, (1,), None, buffer)
        print(host.read(buffer))
    """
    run = warploom.python(program, "--stats=s", "--trace=t", "--quiet", status=2)
    assert run.stdout == "[100]\n" and "/s: File too large" in run.stderr and "/t: File too large" in run.stderr
    assert 1 < len(launches(tmp_path / "s")) < 100
    assert query(tmp_path / "t", "select count(*) > 1 from slice where category = 'launch'") == [[(1,)]]
    assert "/dev/full: No space left" in warploom.python("", "--stats=/dev/full", status=2).stderr


def test_disasm_prints_the_operations_of_a_design(warploom):
    def operations(*options):
        listing = warploom("disasm", "--machine", EXAMPLES / "transpose.toml", *options).stdout
        return listing.count("memory.position"), listing.count("global.load")

    positions, loads = operations()
    assert positions > 0 and loads > 0
    assert operations("--set=instructions.position=1 integer") == (0, loads)


def test_disasm_prints_instructions_with_their_lines(warploom):
    listing = warploom("disasm", EXAMPLES / "transpose.cl", "--kernel=padded").stdout
    assert listing.count("kernel ") == 1 and "local_bytes 4224" in listing
    assert [line.split()[-1] for line in listing.splitlines() if "barrier" in line] == ["f0:30"]


def test_gpus_prints_a_description_that_loads_again(warploom, tmp_path):
    assert {"h100", "tiny"} <= {line.split()[0] for line in warploom("gpus").stdout.splitlines()}
    printed = warploom("gpus", "tiny", "--set=local_memory.banks=8").stdout
    (tmp_path / "mine.toml").write_text(printed)
    assert "banks = 8" in printed and warploom("gpus", "mine.toml").stdout == printed
    assert "local_memory.banks" in warploom("gpus", "tiny", "--set=local_memory.bank=8", status=2).stderr


def test_doctor_notices_a_clang_that_miscompiles_and_passes_over_an_unknown_one(warploom, tmp_path):
    real = warploom("doctor").stdout.split()[2]
    for name, flags in (("clang-39", "-Dzx=xz"), ("clang-14", "")):
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {real} "$@" {flags}\n')
        (tmp_path / name).chmod(0o755)
    assert "clang-14 compiles" in warploom("doctor", env={"PATH": str(tmp_path), "WARPLOOM_CLANG": ""}).stdout
    verdict = warploom("doctor", env={"WARPLOOM_CLANG": str(tmp_path / "clang-39")}, status=1).stdout
    assert "clang-39 does not work: a kernel gives wrong results" in verdict


def test_doctor_says_how_to_mend_a_missing_clang(warploom):
    assert warploom("doctor").stdout.count("ok ") == 4
    assert "sudo apt install clang" in warploom("doctor", env={"PATH": "", "WARPLOOM_CLANG": ""}, status=1).stdout


def test_random_buffers_differ_and_vectors_of_three_need_their_room(warploom, tmp_path):
    source = "kernel void k(global int *same, global float3 *a, global float3 *b) { *same = a->x == b->x; }"
    launch = "global_size = 1\narguments = {{ same = {{ count = 1, expect = 0 }}, a = {0}, b = {0} }}".format
    warploom("launch", write_launch(tmp_path, source, launch('{ count = 1, fill = "random" }')))
    packed = write_launch(tmp_path, source, launch("{ values = [[1, 2, 3], [4, 5, 6]] }"))
    assert "in rows of four" in warploom("launch", packed, status=2).stderr
