"""The order of commands, and what a program hears of them."""

import queue
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest
from host import ints

STATUS = cl.command_execution_status
APPEND = "kernel void k(global int *v, int digit) { *v = 10 * *v + digit; }"


def heard(event):
    statuses = queue.SimpleQueue()
    event.set_callback(STATUS.COMPLETE, statuses.put)
    return lambda: statuses.get(timeout=30)


@pytest.mark.parametrize("status", [STATUS.COMPLETE, cl.status_code.OUT_OF_RESOURCES])
@pytest.mark.parametrize("registered", ["before", "after"])
def test_the_callback_of_a_user_event_gets_its_status(host, status, registered):
    event = cl.UserEvent(host.context)
    early = heard(event) if registered == "before" else None
    event.set_status(status)
    assert (early or heard(event))() == status


def test_a_failed_user_event_fails_what_depends_on_it_and_nothing_else(host):
    kernel, digits, gate = host.kernel(APPEND), host.buffer(ints(1)), cl.UserEvent(host.context)
    first = kernel(host.queue, (1,), None, digits, np.int32(1), wait_for=[gate])
    second = kernel(host.new_queue(), (1,), None, digits, np.int32(2), wait_for=[first])
    status = heard(second)
    gate.set_status(-1)
    assert status() < 0 and first.command_execution_status < 0
    kernel(host.queue, (1,), None, digits, np.int32(3))
    assert host.read(digits) == [3]


def test_an_out_of_order_queue_runs_past_a_blocked_command(host):
    kernel, digits, gate = host.kernel(APPEND), host.buffer(ints(1)), cl.UserEvent(host.context)
    unordered = host.new_queue(cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    blocked = kernel(unordered, (1,), None, digits, np.int32(1), wait_for=[gate])
    kernel(unordered, (1,), None, digits, np.int32(2)).wait()
    cl.enqueue_barrier(unordered)
    kernel(unordered, (1,), None, digits, np.int32(3))
    assert blocked.command_execution_status > STATUS.RUNNING
    gate.set_status(STATUS.COMPLETE)
    unordered.finish()
    assert host.read(digits) == [213]


def test_polling_alone_gets_a_command_done(host):
    event = host.kernel(APPEND)(host.queue, (1,), None, digits := host.buffer(ints(1)), np.int32(4))
    while event.command_execution_status > STATUS.COMPLETE:
        pass
    assert host.read(digits) == [4]


def test_the_times_of_a_queue_never_go_back(host):
    kernel, digits = host.kernel(APPEND), host.buffer(ints(1))
    events = [kernel(host.queue, (1,), None, digits, np.int32(1)) for _ in range(5)]
    events.append(cl.enqueue_copy(host.queue, ints(1), digits))
    times = [time for event in events for time in (event.profile.start, event.profile.end)]
    assert times == sorted(times) and all(
        event.profile.queued <= event.profile.start < event.profile.end for event in events
    )


def test_many_threads_share_a_context(host):
    program = host.build("kernel void k(global int *v, int step) { v[get_global_id(0)] += step; }")

    def work(step):
        own, kernel, values = host.new_queue(), cl.Kernel(program, "k"), ints(40)
        for _ in range(25):
            buffer = host.buffer(values)
            kernel(own, (40,), None, buffer, np.int32(step))
            cl.enqueue_copy(own, values, buffer)
        return set(values.tolist())

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [{25 * step} for step in range(8)]
