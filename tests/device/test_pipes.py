"""Pipes, between launches that follow each other and launches that overlap."""

import numpy as np
import pytest
from host import ints

WRITER = "kernel void k(global int *v, write_only pipe int p) { int i = get_global_id(0); v[i] = write_pipe(p, &i); }"
READER = (
    "kernel void k(global int *v, read_only pipe int p) { int x; v[get_global_id(0)] = read_pipe(p, &x) ? -1 : x; }"
)

STREAM = """
kernel void produce(write_only pipe int p, int count, global int *refusals) {
    int refused = 0;
    for (int i = 0; i < count; i++) while (write_pipe(p, &i)) refused += COUNTS_REFUSALS;
    *refusals = refused;
}
kernel void consume(read_only pipe int p, int count, global int *out) {
    for (int i = 0; i < count; i++) while (read_pipe(p, out + i)) {}
}"""


@pytest.mark.parametrize("standard", ["-cl-std=CL2.0", "-cl-std=CL3.0"])
def test_reading_an_emptied_pipe_fails_and_loses_nothing(host, run, standard):
    pipe = host.pipe(64)
    assert run(WRITER, 64, 16, np.ones(64, "i4"), pipe, options=standard) == [0] * 64
    assert sorted(run(READER, 65, 13, ints(65), pipe, options=standard)) == list(range(-1, 64))


def test_a_full_pipe_refuses_and_wraps_round_once_drained(host, run):
    pipe = host.pipe(10)
    for _ in range(2):
        statuses = run(WRITER, 13, 13, ints(13), pipe)
        accepted = [item for item, status in enumerate(statuses) if status == 0]
        assert len(accepted) == 10
        assert sorted(run(READER, 7, 7, ints(7), pipe) + run(READER, 3, 3, ints(3), pipe)) == accepted


@pytest.mark.parametrize("scope", ["", "sub_group_", "work_group_"])
def test_reserved_packets_stay_together(host, run, scope):
    size, lane = {"": (1, 0), "sub_group_": ("get_sub_group_size()", "get_sub_group_local_id()")}.get(
        scope, (12, "get_local_id(0)")
    )
    template = """typedef struct {{ char tag; long value; }} Packet;
    kernel void k(global Packet *v, {0}_only pipe Packet p) {{
        reserve_id_t id = {1}reserve_{0}_pipe(p, 2 * {2});
        if (!is_valid_reserve_id(id)) return;
        for (int i = 1; i >= 0; i--) {0}_pipe(p, id, 2 * {3} + i, v + 2 * get_global_id(0) + i);
        {1}commit_{0}_pipe(p, id);
    }}"""
    layout = np.dtype([("tag", "i1"), ("value", "i8")], align=True)
    pipe, sent = host.pipe(72, layout.itemsize), np.array([(n % 2, n // 2) for n in range(72)], layout)
    run(template.format("write", scope, size, lane), 36, 12, sent, pipe)
    received = run(template.format("read", scope, size, lane), 36, 12, np.zeros(72, layout), pipe)
    assert sorted(zip(received[::2], received[1::2], strict=True)) == [((0, n), (1, n)) for n in range(36)]


def test_a_pipe_knows_its_fill_and_refuses_too_large_a_reservation(host, run):
    pipe = host.pipe(9)
    run(WRITER, 4, 4, ints(4), pipe)
    source = """kernel void k(global int *v, read_only pipe int p) {
        v[0] = get_pipe_num_packets(p);
        v[1] = get_pipe_max_packets(p);
        v[2] = is_valid_reserve_id(reserve_read_pipe(p, 5));
    }"""
    assert run(source, 1, 1, ints(3), pipe) == [4, 9, 0]


@pytest.mark.parametrize("first", ["produce", "consume"])
@pytest.mark.parametrize("flushed_apart, counts_refusals", [(False, 0), (True, 0), (True, 1)])
def test_a_stream_longer_than_its_pipe(host, first, flushed_apart, counts_refusals):
    program = host.build(STREAM, f"-cl-std=CL3.0 -DCOUNTS_REFUSALS={counts_refusals}")
    pipe, buffers = host.pipe(4), {"produce": host.buffer(ints(1)), "consume": host.buffer(ints(100))}
    kernels = sorted(program.all_kernels(), key=lambda kernel: kernel.function_name != first)
    queues, events = [host.new_queue(), host.new_queue()], []
    for kernel, queue in zip(kernels, queues, strict=True):
        events.append(kernel(queue, (1,), (1,), pipe, np.int32(100), buffers[kernel.function_name]))
        if flushed_apart:
            queue.flush()
    for event in events:
        event.wait()
    assert host.read(buffers["consume"]) == list(range(100))
