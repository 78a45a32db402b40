"""Buffers, images and shared virtual memory."""

import numpy as np
import pyopencl as cl
import pytest
from host import ints

FLAGS = cl.mem_flags
INCREMENT = "kernel void k(global int *v) { v[get_global_id(0)]++; }"


@pytest.mark.parametrize("target, source", [(0, 1), (1, 0), (2, 1)])
def test_two_sub_buffers_of_one_parent(host, target, source):
    step = host.device.mem_base_addr_align // 8
    data = (np.arange(3 * step) % 100).astype("u1").reshape(3, step)
    parent = host.buffer(data)
    parts = [parent.get_sub_region(index * step, step - 1) for index in (target, source)]
    add = host.kernel("kernel void k(global uchar *a, global uchar *b) { a[get_global_id(0)] += b[get_global_id(0)]; }")
    add(host.queue, (step - 1,), None, *parts)
    data[target, :-1] += data[source, :-1]
    assert host.read(parent, "u1") == data.ravel().tolist()


def test_a_sub_buffer_outlives_its_parent_and_is_filled_at_its_own_offsets(host):
    parent = host.buffer(np.arange(96, dtype="i4"))
    part = parent.get_sub_region(128, 16)
    parent.release()
    cl.enqueue_fill_buffer(host.queue, part, np.int32(-1), 4, 8)
    assert host.read(part) == [32, -1, -1, 35]


def test_a_buffer_may_be_released_while_a_launch_needs_it(host):
    source, target = host.buffer(np.int32([7])), host.buffer(ints(1))
    copy = host.kernel("kernel void k(global int *to, global int *from) { *to = *from; }")
    copy(host.queue, (1,), (1,), target, source)
    source.release()
    usurper = host.buffer(np.int32([9]))
    assert (host.read(target), host.read(usurper)) == ([7], [9])


def test_mapping_brings_the_hosts_own_array_up_to_date(host):
    array = np.arange(8, dtype="i4")
    buffer, kernel = cl.Buffer(host.context, FLAGS.USE_HOST_PTR, hostbuf=array), host.kernel(INCREMENT)
    kernel(host.queue, (8,), None, buffer)
    mapped, _ = cl.enqueue_map_buffer(host.queue, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 8, 2, "i4")
    assert mapped.ctypes.data == array[2:].ctypes.data and mapped.tolist() == [3, 4]
    mapped[0] = 50
    mapped.base.release(host.queue)
    kernel(host.queue, (8,), None, buffer)
    assert host.read(buffer) == [2, 3, 51, 5, 6, 7, 8, 9]


def test_a_rectangle_is_read_with_both_sides_pitches(host):
    grid, found = np.arange(60, dtype="u1").reshape(3, 4, 5), np.zeros((2, 2, 4), "u1")
    places = {"buffer_origin": (1, 2, 1), "host_origin": (1, 0, 0), "region": (3, 2, 2)}
    cl.enqueue_copy(host.queue, found, host.buffer(grid), **places, buffer_pitches=(5, 20), host_pitches=(4, 8))
    assert found[:, :, 1:].tolist() == grid[1:, 2:, 1:4].tolist() and not found[:, :, 0].any()


def test_a_kernel_follows_pointers_that_the_host_wrote(host):
    nodes = cl.fsvm_empty(host.context, (3, 2), np.uint64)
    nodes[:] = [[nodes[2].ctypes.data, 1], [0, 100], [nodes[1].ctypes.data, 10]]
    source = """typedef struct Node { global struct Node *next; ulong value; } Node;
    kernel void k(global ulong *sum, global Node *node) { for (; node; node = node->next) *sum += node->value++; }"""
    assert host.run(source, 1, 1, np.zeros(1, "u8"), cl.SVM(nodes)) == [111]
    assert nodes[:, 1].tolist() == [2, 101, 11]


def test_an_image_is_filtered_into_another(host):
    texels = np.float32([[0, 1, 2], [10, 11, 12]])
    floats = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    source = cl.create_image(host.context, FLAGS.READ_ONLY | FLAGS.COPY_HOST_PTR, floats, (3, 2), hostbuf=texels)
    bytes_format = cl.ImageFormat(cl.channel_order.BGRA, cl.channel_type.UNORM_INT8)
    target = cl.create_image(host.context, FLAGS.WRITE_ONLY, bytes_format, (3, 1))
    kernel = host.kernel("""kernel void k(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
        int x = get_global_id(0);
        float between = read_imagef(from, sampler, (float2)(x + 1, 1)).x;
        write_imagef(to, (int2)(x, 0), (float4)(2 * between / 255, 0, 2, get_image_width(from) / 255.0f));
    }""")
    sampler = cl.Sampler(host.context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR)
    kernel(host.queue, (3,), None, source, target, sampler)
    found = np.zeros((3, 4), "u1")
    cl.enqueue_copy(host.queue, found, target, origin=(0, 0), region=(3, 1))
    assert found.tolist() == [[255, 0, red, 3] for red in (11, 13, 14)]


@pytest.mark.parametrize("unused, live", [(100, 2), (0, 300), (100, 300)])
def test_no_instruction_is_lost_when_registers_run_short(run, unused, live):
    touches = "".join(f"in[i + {n}];" for n in range(unused))
    loads = "".join(f"int v{n} = in[i + {n}];" for n in range(live))
    total = " + ".join(f"v{n} * v{live - 1 - n}" for n in range(live))
    source = f"""kernel void k(global int *out, global volatile int *in) {{
        int i = get_global_id(0); {touches} {loads} out[i] = {total};
    }}"""
    expected = [sum((i + n) * (i + live - 1 - n) for n in range(live)) for i in range(4)]
    assert run(source, 4, 4, np.zeros(4, "i4"), np.arange(304, dtype="i4"), options="-w") == expected
