"""The work-item functions, and those by which work-items cooperate."""

import math

import numpy as np
import pyopencl as cl
import pytest
from host import ints

QUERIES = ["global_id", "local_id", "group_id", "global_size", "local_size", "num_groups", "global_offset"]
WARP_SIZE = cl.kernel_work_group_info.PREFERRED_WORK_GROUP_SIZE_MULTIPLE


@pytest.mark.parametrize(
    "items, group, offset",
    [
        ((70,), (35,), (0,)),
        ((8, 8), (4, 4), (0, 0)),
        ((6, 10), (3, 5), (100, 7)),
        ((4, 6, 4), (2, 3, 2), (1, 2, 3)),
        ((7, 5, 3), (4, 2, 2), (0, 9, 0)),
    ],
)
def test_ids_and_sizes(run, items, group, offset):
    values = [f"get_{query}({axis})" for axis in range(4) for query in QUERIES]
    values += ["get_work_dim()", "get_local_linear_id()"]
    body = "".join(f"row[{n}] = {value};" for n, value in enumerate(values))
    source = f"kernel void k(global int *v) {{ global int *row = v + {len(values)} * get_global_linear_id(); {body} }}"
    found = run(source, items, group, np.zeros((math.prod(items), len(values)), "i4"), offset=offset)

    for row, position in zip(found, np.ndindex(items[::-1]), strict=True):
        expected, linear, stride = [], 0, 1
        for i, size, side, start in zip(position[::-1], items, group, offset, strict=True):
            local_size = min(side, size - i // side * side)
            expected += [start + i, i % side, i // side, size, local_size, -(-size // side), start]
            linear, stride = linear + i % side * stride, stride * local_size
        assert row == expected + [0, 0, 0, 1, 1, 1, 0] * (4 - len(items)) + [len(items), linear]


def test_an_axis_that_is_not_a_constant(run):
    source = """kernel void k(global int *v) {
        for (int d = 0; d < v[4]; d++) v[d] = get_global_offset(d) + get_local_size(d);
    }"""
    assert run(source, (1, 1), (1, 1), np.int32([0, 0, 0, 0, 4]), offset=(10, 20)) == [11, 21, 1, 1, 4]


@pytest.mark.parametrize("items", [1, 97, 1000, (33, 14)])
def test_a_chosen_work_group_size_covers_the_range_once(run, items):
    source = "kernel void k(global int *v) { v[get_global_id(1) * get_global_size(0) + get_global_id(0)]++; }"
    assert set(run(source, items, None, ints(np.prod(items)), options="")) == {1}


def test_work_group_collectives(run):
    source = """kernel void k(global int4 *out, global int *in) {
        int x = in[get_global_id(0)];
        out[get_global_id(0)] = (int4)(work_group_reduce_max(x), work_group_scan_inclusive_add(x),
                                       work_group_broadcast(x, 44), work_group_any(x == 0));
    }"""
    values = (np.arange(90, dtype="i4") * 37 % 101).reshape(2, 45)
    expected = [[row.max(), total, row[44], 0 in row] for row in values for total in row.cumsum()]
    assert run(source, 90, 45, np.zeros((90, 4), "i4"), values) == expected


@pytest.mark.filterwarnings("ignore:Non-empty compiler output")
@pytest.mark.parametrize("options", ["-cl-std=CL3.0", "-Werror"])
def test_a_sub_group_is_a_warp(host, options):
    source = """#pragma OPENCL EXTENSION cl_khr_subgroups : enable
    kernel void k(global int4 *out) {
        int id = get_global_id(0);
        out[id] = (int4)(get_sub_group_id(), sub_group_reduce_add(id), sub_group_shuffle(id, get_sub_group_size() - 1),
                         sub_group_ballot_bit_count(sub_group_ballot(id % 2)));
    }"""
    size = host.kernel(source).get_work_group_info(WARP_SIZE, host.device)
    warps = [range(start, min(start + size, 50)) for start in range(0, 50, size)]
    expected = [[n, sum(warp), warp[-1], sum(i % 2 for i in warp)] for n, warp in enumerate(warps) for _ in warp]
    assert host.run(source, 50, 50, np.zeros((50, 4), "i4"), options=options) == expected


def test_asynchronous_copies(run):
    source = """kernel void k(global int *out, global int *in) {
        local int tile[50];
        event_t event = async_work_group_strided_copy(tile, in, 50, 2, 0);
        wait_group_events(1, &event);
        event = async_work_group_copy(out, tile, 50, 0);
        wait_group_events(1, &event);
    }"""
    assert run(source, 16, 16, ints(50), np.arange(100, dtype="i4")) == list(range(0, 100, 2))


def test_atomics_give_each_work_item_its_own_ticket(run):
    source = """kernel void k(global int *tickets, global int *next) {
        local int count, base;
        if (get_local_id(0) == 0) count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        int place = atomic_inc(&count);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) base = atomic_add(next, count);
        barrier(CLK_LOCAL_MEM_FENCE);
        tickets[get_global_id(0)] = base + place;
    }"""
    assert sorted(run(source, 600, 60, ints(600), ints(1))) == list(range(600))


def test_a_lock_makes_progress_within_a_warp(run):
    source = """kernel void k(global int *total, global atomic_int *lock) {
        while (atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_device)) {}
        *total += get_global_id(0);
        atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);
    }"""
    assert run(source, 96, 48, ints(1), ints(1)) == [sum(range(96))]
