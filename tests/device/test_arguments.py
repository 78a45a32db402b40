"""What a host can pass to a kernel, and the memory that a kernel has of its own."""

import numpy as np
import pyopencl as cl
import pytest
from host import ints
from pyopencl import cltypes


def test_each_work_item_has_its_own_copy_of_a_struct_argument(run):
    source = """typedef struct { char tag; float a, b, c; } S;
    kernel void k(global float *v, S s) { s.c += get_global_id(0); v[get_global_id(0)] = s.a * s.b + s.c + s.tag; }"""
    layout = np.dtype([("tag", "i1"), ("a", "f4"), ("b", "f4"), ("c", "f4")], align=True)
    assert run(source, 3, 3, np.zeros(3, "f4"), np.array([(1, 42, 3, 18)], layout)[0]) == [145, 146, 147]


def test_an_array_in_a_struct_argument_is_indexed_and_written(run):
    source = """typedef struct { char pad; struct { short table[5]; long bias; } inner; } S;
    kernel void k(global long *v, char before, S s, char after) {
        int i = get_global_id(0);
        s.inner.table[i] += 100;
        v[i] = s.inner.table[i] + s.inner.table[(i + 1) % 5] + s.inner.bias + before * after;
    }"""
    inner = np.dtype([("table", "i2", 5), ("bias", "i8")], align=True)
    value = np.array([(0, ([1, 2, 3, 4, 5], 2**40))], np.dtype([("pad", "i1"), ("inner", inner)], align=True))[0]
    found = run(source, 5, 5, np.zeros(5, "i8"), np.int8(-2), value, np.int8(3))
    assert found == [2**40 + 94 + pair for pair in (3, 5, 7, 9, 6)]


def test_a_packed_struct_is_copied_through_each_address_space(run):
    source = """typedef struct __attribute__((packed)) { char c; int i; short s; } S;
    kernel void k(global S *out, constant S *in) {
        local S shared[4];
        int i = get_local_id(0);
        shared[i] = in[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        S own = shared[3 - i];
        own.i += own.c;
        out[i] = own;
    }"""
    layout = np.dtype([("c", "i1"), ("i", "i4"), ("s", "i2")])
    values = np.array([(n, 1000 * n, -n) for n in range(4)], layout)
    assert run(source, 4, 4, np.zeros(4, layout), values) == [(n, 1001 * n, -n) for n in (3, 2, 1, 0)]


def test_scalars_and_vectors_of_every_size(run):
    source = """kernel void k(global double *v, char a, ushort b, long c, float3 d, uchar2 e, double f, int16 g) {
        v[0] = a; v[1] = b; v[2] = c; v[3] = d.z; v[4] = e.y; v[5] = f; v[6] = g.sf;
    }"""
    vectors = cltypes.make_float3(1, 2, 3.5), cltypes.make_uchar2(7, 200), cltypes.make_int16(*range(16))
    scalars = np.int8(-5), np.uint16(65535), np.int64(-(2**40))
    found = run(source, 1, 1, np.zeros(7), *scalars, *(v[()] for v in vectors[:2]), np.float64(0.1), vectors[2][()])
    assert found == [-5, 65535, -(2**40), 3.5, 200, 0.1, 15]


def test_local_arguments_and_variables_do_not_overlap(run):
    source = """kernel void k(global int *out, local char *a, local long *b) {
        local int c[3];
        int i = get_local_id(0);
        a[i] = 1 + i; b[i] = 10 * (1 + i); c[i] = 100 * (1 + get_group_id(0));
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = a[2 - i] + b[2 - i] + c[2 - i] + (size_t)b % 8;
    }"""
    assert run(source, 6, 3, ints(6), cl.LocalMemory(3), cl.LocalMemory(24)) == [133, 122, 111, 233, 222, 211]


def test_a_null_buffer_is_a_null_pointer(run):
    assert run("kernel void k(global int *v, global int *p) { v[0] = p ? 1 : 2; }", 1, 1, ints(1), None) == [2]


@pytest.mark.parametrize("name, dtype", [("char", "i1"), ("short", "i2")])
def test_narrow_stores_leave_their_neighbours_alone(run, name, dtype):
    source = f"""kernel void k(global {name} *v) {{
        constant char *text = "warp loom";
        for (int i = 0; i < 9; i++) v[1 + i + 11 * get_global_id(0)] = text[i];
    }}"""
    assert bytes(run(source, 3, 3, np.full(33, ord("."), dtype))) == b".warp loom." * 3


def test_a_private_array_is_indexed_by_each_lane(run):
    source = """kernel void k(global int *v) {
        int id = get_global_id(0), counts[7] = {0};
        for (int i = 0; i < 20; i++) counts[(i * id) % 7]++;
        v[id] = counts[id % 7];
    }"""
    assert run(source, 40, 40, ints(40)) == [sum(i * n % 7 == n % 7 for i in range(20)) for n in range(40)]


def test_a_generic_pointer_reaches_a_different_space_in_each_lane(run):
    source = """kernel void k(global int *v) {
        local int shared[6];
        int id = get_global_id(0), own = 300;
        shared[id] = 200;
        int *choices[] = {v + id, shared + id, &own}, *p = choices[id % 3];
        *p += id;
        v[id] = *p + (to_local(p) ? 1000 : 0);
    }"""
    assert run(source, 6, 6, np.full(6, 100, "i4")) == [100, 1201, 302, 103, 1204, 305]


def test_a_program_scope_variable_outlives_a_launch(host):
    kernel = host.kernel("global int calls = 5, *global p = &calls; kernel void k(global int *v) { v[0] = ++*p; }")
    out = host.buffer(ints(1))
    for _ in range(3):
        kernel(host.queue, (1,), (1,), out)
    assert host.read(out) == [8]
