"""Kernels that go wrong get a message with the cause and the line, in both modes."""

import re

import pytest
from command import ROOT

FAILED_AND_RECOVERED = "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST\n[5]\n"


def launch(source, items=64, group=32, more=""):
    """A program that launches `k` on a buffer of 64 ints, and prints how that ended."""
    return f"""
host = Host()
try:
    host.run({source!r}, {items}, {group}, ints(64), {more})
    print("ended")
except cl.Error as error:
    print(cl.status_code.to_string(error.code))
print(host.run("kernel void k(global int *v) {{ *v = 5; }}", 1, 1, ints(1)))
"""


def kernel(*lines, more=""):
    """A kernel in which the first of `lines` is line 3."""
    return "\n".join([f"kernel void k(global int *v{more}) {{", "int i = get_global_id(0);", *lines, "}"])


def test_an_out_of_bounds_store_is_reported_once_and_the_program_goes_on(warploom, mode):
    program = launch(kernel("v[i + 10] = i;"))
    result = warploom.python(program, mode, "--quiet")
    assert result.stdout == "ended\n[5]\n" and result.stderr.count("out-of-bounds store") == 1
    for part in (":3:", "v[i + 10] = i;", "(54, 0, 0)", "`v`", "256", "10 times"):
        assert part in result.stderr
    warploom.python(program, mode, "--quiet", "--check", status=1)


def test_a_kernel_cannot_reach_the_hosts_memory(warploom, mode):
    program = """
        secret = np.int32([7])
        source = "kernel void k(global int *v, ulong at) { global int *p = (global int *)at; *v = *p; *p = 9; }"
        print(Host().run(source, 1, 1, np.int32([1]), np.uint64(secret.ctypes.data)), secret)
    """
    result = warploom.python(program, mode, "--quiet")
    assert result.stdout == "[0] [7]\n" and "out-of-bounds load" in result.stderr


HANGS = {
    "flag": (launch(kernel("while (!((volatile global int *)v)[0]) {}")), r":3: .* polling memory"),
    "barrier": (
        launch(kernel("if (i == 0) while (atomic_or(v, 0) == 0) {}", "barrier(CLK_GLOBAL_MEM_FENCE);", "v[i] = 1;")),
        r"(?s):3: warp 0 of work-group \(0, 0, 0\) is polling memory.*:4: .* barrier",
    ),
    "counted_tries": (
        launch(kernel("int tries = 0;", "while (!atomic_or(v, 0)) tries++;", "v[i] = tries;")),
        r":4: .* polling memory",
    ),
    "barrier_in_the_wait": (
        launch(
            kernel(
                "local int ready;",
                "do { barrier(CLK_LOCAL_MEM_FENCE);",
                "  if (get_local_id(0) == 0) ready = atomic_or(v, 0);",
                "  barrier(CLK_LOCAL_MEM_FENCE); } while (!ready);",
                "v[i] = 1;",
            )
        ),
        r":5: warp 0 of work-group \(0, 0, 0\) .* polling memory",
    ),
    "endless_reduction": (
        launch(
            kernel(
                "for (uint step = 16; step >= 0; step /= 2) {",
                "  if (get_local_id(0) < step) v[i] += v[i + step];",
                "  barrier(CLK_GLOBAL_MEM_FENCE); }",
            )
        ),
        r":[345]: .* in a loop that never ends",
    ),
    "full_pipe": (
        launch(kernel("while (write_pipe(p, &i)) {}", more=", write_only pipe int p"), more="host.pipe(8)"),
        r":3: .* pipe that nothing drains",
    ),
    "empty_pipe": (
        launch(kernel("while (read_pipe(p, v + i)) {}", more=", read_only pipe int p"), more="host.pipe(8)"),
        r":3: .* pipe that nothing fills",
    ),
    "not_resident": (
        launch(kernel("atomic_inc(v);", "while (atomic_or(v, 0) < get_global_size(0)) {}"), items=400, group=4),
        r"(?s):4: .* of the 100 work-groups cannot start",
    ),
}


@pytest.mark.parametrize("name", HANGS)
def test_a_hung_launch_fails_and_says_who_waits_for_what(warploom, mode, name):
    program, message = HANGS[name]
    result = warploom.python(program, mode, "--quiet", "--gpu=tiny")
    assert result.stdout == FAILED_AND_RECOVERED
    assert "deadlock" in result.stderr and re.search(message, result.stderr), result.stderr


def test_a_deadlock_names_the_launch_that_finds_no_room(warploom):
    told = warploom("launch", ROOT / "examples/pipeline.toml", "--gpu=tiny", "--quiet", status=1).stderr
    assert "`consume` cannot start" in told


def test_a_host_that_waits_for_an_unset_user_event_is_told(warploom):
    program = """
        host = Host()
        cl.enqueue_marker(host.queue, wait_for=[gate := cl.UserEvent(host.context)]).wait()
    """
    with warploom.start("run", "--", *warploom.script(program)) as process:
        told = process.stderr.readline()
        process.terminate()
    assert "wait for a user event" in told


def test_work_groups_that_wait_around_barriers_for_a_slow_one_have_not_hung(warploom, mode):
    source = kernel(
        "local int ready;",
        "if (get_group_id(0) == 0) {",
        "  uint x = v[1];",
        "  for (int n = 0; n < 20000; n++) { x = x * 5 + 1; barrier(CLK_LOCAL_MEM_FENCE); }",
        "  if (i == 0) atomic_xchg(v, x | 1);",
        "} else do { barrier(CLK_LOCAL_MEM_FENCE);",
        "  if (get_local_id(0) == 0) ready = atomic_or(v, 0);",
        "  barrier(CLK_LOCAL_MEM_FENCE); } while (!ready);",
    )
    result = warploom.python(launch(source, items=16, group=8), mode, "--quiet", "--gpu=tiny")
    assert (result.stdout, result.stderr) == ("ended\n[5]\n", "")


def test_the_cycle_limit_ends_a_loop_that_keeps_changing(warploom, mode):
    program = launch(kernel("for (ulong n = 1; n; n++) v[i] ^= n >> 3;"))
    result = warploom.python(program, mode, "--quiet", "--max-cycles=100000")
    assert result.stdout == FAILED_AND_RECOVERED and "100000 cycles" in result.stderr


def test_another_thread_can_release_a_spinning_kernel(warploom, mode):
    program = """
        import threading
        host = Host()
        flag = host.buffer(ints(1))
        wait = host.kernel("kernel void k(volatile global int *flag) { while (*flag == 0) {} *flag += 1; }")
        threading.Timer(0.2, cl.enqueue_copy, (host.new_queue(), flag, np.int32([41]))).start()
        wait(host.queue, (1,), None, flag)
        print(host.read(flag))
    """
    result = warploom.python(program, mode, "--quiet", "--check")
    assert (result.stdout, result.stderr) == ("[42]\n", "")


def test_the_host_can_release_a_spinning_kernel_through_shared_memory(warploom, mode):
    program = """
        import time
        host = Host()
        flag = cl.fsvm_empty(host.context, 1, np.int32)
        flag[0] = 0
        wait = host.kernel("kernel void k(volatile global int *flag) { while (*flag == 0) {} *flag += 1; }")
        wait(host.queue, (1,), None, cl.SVM(flag))
        host.queue.flush()
        time.sleep(0.2)
        flag[0] = 41
        host.queue.finish()
        print(flag)
    """
    assert warploom.python(program, mode).stdout == "[42]\n"


def test_a_released_buffer_is_a_dangling_pointer(warploom, mode):
    program = """
        host = Host()
        store, buffer = host.kernel("kernel void k(global int *v) { *v = 1; }"), host.buffer(ints(1))
        store.set_args(buffer)
        buffer.release()
        cl.enqueue_nd_range_kernel(host.queue, store, (1,), None).wait()
    """
    assert "out-of-bounds store" in warploom.python(program, mode).stderr
    assert "argument 0 `v` of k: it has been released" in warploom.python(program, mode, "--check", status=1).stderr


def test_check_notices_a_launch_on_a_buffer_that_is_still_mapped(warploom):
    program = """
        host = Host()
        buffer = host.buffer(ints(1))
        mapped = cl.enqueue_map_buffer(host.queue, buffer, cl.map_flags.WRITE, 0, 1, "i4")
        host.kernel("kernel void k(global int *v) { *v = 1; }")(host.queue, (1,), None, buffer).wait()
    """
    assert "`v` of k: it is still mapped for writing" in warploom.python(program, "--check", status=1).stderr
