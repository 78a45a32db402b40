"""A captured program replays without the program, to the same cycles and outputs."""

import shutil

import pytest
from command import Warploom
from outputs import EXAMPLES, launches

PROGRAM = '''
    host = Host()
    program = host.build("""
        global int calls;
        constant int steps[4] = {3, 1, 4, 1};
        kernel void step(global int *v, int by, local int *tile) {
            int i = get_global_id(0);
            tile[get_local_id(0)] = v[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            v[i] = tile[63 - get_local_id(0)] + by * steps[i & 3];
            if (i == 0) calls++;
        }
        kernel void send(write_only pipe int p, global int *v) { while (write_pipe(p, v + get_global_id(0))); }
        kernel void take(read_only pipe int p, global int *sum) { int x; while (read_pipe(p, &x)); atomic_add(sum, x); }
        kernel void follow(global ulong *links, read_only image2d_t picture) {
            printf("%d %d %d\\\\n", *(global int *)links[0], calls, read_imagei(picture, (int2)(1, 1)).x);
        }""")
    step, send, take, follow = (cl.Kernel(program, name) for name in ("step", "send", "take", "follow"))
    values = np.arange(4096, dtype="i4")
    for _ in range(2):
        buffer = host.buffer(values)
        for by in (1, 2): step(host.queue, (4096,), (64,), buffer, np.int32(by), cl.LocalMemory(256))
        cl.enqueue_copy(host.queue, buffer, values)
        step(host.queue, (1024,), (64,), buffer.get_sub_region(4096, 4096), np.int32(3), cl.LocalMemory(256))
        host.queue.finish()

    pipe, other, total = host.pipe(8), host.new_queue(), cl.csvm_empty(host.context, 1, "i4")
    cl.enqueue_copy(host.queue, cl.SVM(total), ints(1))
    taken = take(other, (64,), (32,), pipe, cl.SVM(total))
    other.flush()
    send(host.queue, (64,), (32,), pipe, buffer).wait()
    taken.wait()
    picture = cl.image_from_array(host.context, values[:4].reshape(2, 2), 1)
    follow(host.queue, (1,), (1,), host.buffer(np.uint64([total.ctypes.data])), picture).wait()
'''

PRINTED = "2016 6 3\n"


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captured")
    assert Warploom(folder).python(PROGRAM, "--capture=c", "--stats=s.json").stdout == PRINTED
    return folder


def test_a_replay_gives_the_same_statistics_and_outputs(warploom, tmp_path, captured):
    replay = warploom("launch", captured / "c", "--stats=s.json", "--quiet")
    assert (replay.stdout, replay.stderr) == (PRINTED, "")
    # A start is rounded to whole nanoseconds at each wait of the host's.
    replayed, original = ([it | {"start_ns": 0} for it in launches(at / "s.json")] for at in (tmp_path, captured))
    assert replayed == original


def test_each_content_and_program_is_stored_once(captured):
    sizes = [file.stat().st_size for file in (captured / "c/contents").iterdir()]
    assert sizes.count(4 * 4096) == 1
    assert len(list((captured / "c/programs").glob("*.cl"))) == 1


def test_a_replay_on_another_gpu(warploom, tmp_path, captured, mode):
    replay = warploom("launch", captured / "c", "--gpu=tiny", "--stats=s.json", "--quiet", mode)
    assert replay.stdout == PRINTED
    assert [it["kernel"] for it in launches(tmp_path / "s.json")][:6] == ["step"] * 6


def test_earlier_launches_run_untimed_before_those_picked(warploom, tmp_path, captured):
    assert warploom("launch", captured / "c", "--launches=2,8", "--stats=s.json").stdout == PRINTED
    assert [(it["kernel"], it["global_size"]) for it in launches(tmp_path / "s.json")] == [
        ("step", [1024]),
        ("follow", [1]),
    ]
    assert "none of the workload's 9 launches" in warploom("launch", captured / "c", "--launches=9", status=2).stderr


DAMAGE = {
    "cut at a line": ("capture.jsonl", lambda data: b"".join(data.splitlines(keepends=True)[:-3])),
    "cut in a line": ("capture.jsonl", lambda data: data[:500]),
    "edited": ("capture.jsonl", lambda data: data.replace(b"[4096]", b"[2048]")),
    "emptied": ("capture.jsonl", lambda data: b""),
    "contents cut": ("contents/*", lambda data: data[:-1]),
    "program changed": ("programs/" + "?" * 32, lambda data: data.replace(b"step", b"stop")),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_capture_is_refused_with_the_files_name(warploom, tmp_path, captured, name):
    pattern, damage = DAMAGE[name]
    file = next(shutil.copytree(captured / "c", tmp_path / "c").glob(pattern))
    file.write_bytes(damage(file.read_bytes()))
    refusal = warploom("launch", "c", status=2)
    assert f"{file.relative_to(tmp_path)}: the capture is " in refusal.stderr and refusal.stdout == ""


def test_a_capture_replaces_only_an_earlier_capture(warploom, tmp_path):
    (tmp_path / "thesis.tex").write_text("")
    assert "the folder has other files in it" in warploom.python("", "--capture=.", status=2).stderr


def test_every_process_is_replayed(warploom, tmp_path):
    program = """
        if child := os.fork(): os.waitpid(child, 0)
        host = Host()
        add = host.build('kernel void add(global int *v) { printf("%d ", ++*v); }').add
        value = host.buffer(np.int32([10 if child else 20]))
        for _ in range(3 if child else 2): add(host.queue, (1,), None, value).wait()
    """
    live = warploom.python(program, "--capture=c", "--stats=live.json")
    replay = warploom("launch", "c", "--stats=replay.json")
    assert (replay.stdout, replay.stderr) == ("21 22 11 12 13 ", live.stderr)
    live, replay = (
        [(it["process"], it["cycles"]) for it in launches(tmp_path / f"{n}.json")] for n in ("live", "replay")
    )
    assert live == replay

    warploom("sweep", "c", "--vary=compute_units=132")
    assert f"c,132,{sum(cycles for _, cycles in live)}," in (tmp_path / "sweep.csv").read_text()
    assert warploom("launch", "c", "--launches=3", "--capture=part").stdout == "21 22 11 12 "
    assert warploom("launch", "part").stdout == "12 "
    assert warploom("disasm", "c").stdout.count("printf") == 1

    (tmp_path / "c/process-1").rename(tmp_path / "c/process-2")
    assert "process-1/capture.jsonl" in warploom("launch", "c", status=2).stderr


def test_a_replay_on_another_design_says_so(warploom):
    warploom("launch", EXAMPLES / "lessons/banks/launch.toml", "--gpu=a100", "--set=compute_units=4", "--capture=c")
    told = warploom("launch", "c").stderr
    assert "ran on h100, but was captured on a100 with compute_units=4" in told and "--gpu c/gpu.toml" in told
    assert "captured on" not in warploom("launch", "c", "--gpu=c/gpu.toml").stderr
    assert "(compute_units 4 → 108)" in warploom("launch", "c", "--gpu=a100").stderr


def test_an_upload_during_a_launch_and_a_wild_store_are_replayed(warploom):
    program = '''
        host = Host()
        program = host.build("""kernel void slow(global int *v) { for (int i = 0; i < 300; i++) v[*v & 1] += 2; }
            kernel void show(global int *v, global int *w) { printf("%d", v[1024]); (*w ? v : w)[v[1025]] = 1; }""")
        both, other = host.buffer(ints(2048)), host.new_queue()
        program.slow(host.queue, (1,), None, both.get_sub_region(0, 4096))
        cl.enqueue_copy(other, both, np.int32([7, 100]), dst_offset=4096)
        program.show(host.queue, (1,), None, both, host.buffer(ints(1))).wait()
    '''
    live, replay = warploom.python(program, "--capture=c", "--quiet"), warploom("launch", "c", "--quiet")
    assert live.stdout == "7" and "out-of-bounds store" in live.stderr
    assert replay.stdout == "7" and replay.stderr.count("\n") == live.stderr.count("\n")
    assert "would destroy what is to be run" in warploom("launch", "c", "--capture=./c", status=2).stderr
