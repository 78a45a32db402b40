"""Divergence, loops and barriers."""

import itertools

import numpy as np
import pyopencl as cl
import pytest
from host import ints


@pytest.mark.parametrize("group", [2, 40])
def test_guarded_barriers_in_nested_loops(host, group):
    kernel = host.kernel("""kernel void k(global int *runs, int a, int b) {
        for (int i = 0; i < 2; i++) {
            for (int j = 0; j < 2; j++) {
                runs[get_global_id(0)] += 1;
                if (a == 1) barrier(CLK_GLOBAL_MEM_FENCE);
                if (b == 1) barrier(CLK_GLOBAL_MEM_FENCE);
                runs[get_global_id(0)] += 10;
            }
            if (b == 2) barrier(CLK_GLOBAL_MEM_FENCE);
        }
    }""")
    for a, b in itertools.product(np.int32([0, 1, 2]), repeat=2):
        runs = host.buffer(ints(group))
        kernel(host.queue, (group,), (group,), runs, a, b)
        assert host.read(runs) == [44] * group


def test_barriers_in_a_function_in_a_loop_that_differs_by_work_group(run):
    source = """__attribute__((noinline)) int pass_left(local int *ring, int value) {
        ring[get_local_id(0)] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = ring[(get_local_id(0) + 1) % get_local_size(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        return value;
    }
    kernel void k(global int *out, local int *ring) {
        int value = get_local_id(0);
        for (int turn = 0; turn < get_group_id(0); turn++) value = pass_left(ring, value);
        out[get_global_id(0)] = value;
    }"""
    expected = [(item + group) % 50 for group in range(4) for item in range(50)]
    assert run(source, 200, 50, ints(200), cl.LocalMemory(200)) == expected


def test_tree_reduction(run):
    source = """kernel void k(global int *sums, global int *in) {
        local int partial[64];
        int i = get_local_id(0);
        partial[i] = in[get_global_id(0)];
        for (int half_size = 32; half_size > 0; half_size /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i < half_size) partial[i] += partial[i + half_size];
        }
        if (i == 0) sums[get_group_id(0)] = partial[0];
    }"""
    values = np.arange(640, dtype="i4") ** 2
    assert run(source, 640, 64, ints(10), values) == values.reshape(10, 64).sum(1).tolist()


def test_a_counter_that_leaves_a_divergent_loop_is_each_lanes_own(run):
    source = """kernel void k(global int *out) {
        int steps = 0;
        for (int n = get_global_id(0) + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
        out[get_global_id(0)] = steps;
    }"""

    def steps(n):
        return 0 if n == 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

    assert run(source, 64, 64, ints(64)) == [steps(n + 1) for n in range(64)]


def test_break_continue_and_return_from_nested_loops(run):
    source = """kernel void k(global int *out) {
        int id = get_global_id(0);
        for (int i = 0; i < id; i++) {
            if (i % 3 == id % 3) continue;
            for (int j = 0; j < 9; j++) {
                if (j > i) break;
                if (i * j == id) return;
                out[id] += j;
            }
        }
        out[id] += 1000;
    }"""

    def reference(item):
        total = 0
        for i in range(item):
            for j in range(min(i + 1, 9) * (i % 3 != item % 3)):
                if i * j == item:
                    return total
                total += j
        return total + 1000

    assert run(source, 48, 48, ints(48)) == [reference(item) for item in range(48)]


def test_goto_into_a_loop(run):
    source = """kernel void k(global int *v) {
        int id = get_global_id(0), left = id;
        if (id % 2) goto middle;
        do { v[id] += 10; middle: v[id] += 1; } while (left-- > 0);
    }"""
    assert run(source, 8, 8, ints(8)) == [11 * (item + 1) - 10 * (item % 2) for item in range(8)]


@pytest.mark.parametrize(
    "body",
    [
        "if (i < n) to[i] = from[i];",
        "if (i >= n) return; to[i] = from[i];",
        "double x = i < n ? from[i] : 0; if (x > 0) to[i] = x;",
        "if (i < n && from[i] > 0) to[i] = 1;",
        "for (; i < n; i += 64) to[i] = from[i];",
        "if (i < n) to[i] = from[0] / (n - i); if (n > 1) to[i] = from[1 << 28];",
    ],
)
def test_lanes_that_are_switched_off_touch_no_memory(run, capfd, body):
    source = f"kernel void k(global double *to, global double *from, int n) {{ int i = get_global_id(0); {body} }}"
    assert run(source, 64, 64, np.zeros(8), np.ones(8), np.int32(1)) == [1] + [0] * 7
    assert capfd.readouterr().err == ""


def test_a_kernel_calls_a_kernel(run):
    source = """kernel void twice(global int *v) { v[get_global_id(0)] *= 2; }
    kernel void k(global int *v) { twice(v); v[get_global_id(0)] += 1; twice(v); }"""
    assert run(source, 3, 3, np.int32([1, 2, 3])) == [6, 10, 14]


UNEVEN_LOOP = "int s = 0; for (int k = 0; k <= l % 4; k++) { if (in[l + k] < 0) return -1; s += in[k]; }"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (UNEVEN_LOOP + "return work_group_reduce_add(s);", [10] * 4),
        (UNEVEN_LOOP + "return sub_group_reduce_add(s);", [10] * 4),
        (
            "int v = in[5] * 3; if (l < 2) { if (in[0] < 0) return -1; out[l] = 1; v = in[6] * 7; }"
            "t[l] = l; barrier(CLK_LOCAL_MEM_FENCE); return v * 100 + t[3 - l];",
            [703, 702, 301, 300],
        ),
    ],
)
def test_lanes_meet_before_what_a_helpers_early_return_would_skip(host, body, expected):
    source = f"""int f(global int *out, global int *in, local int *t) {{ int l = get_local_id(0); {body} }}
        kernel void k(global int *out, global int *in) {{ local int t[4]; out[get_local_id(0)] = f(out, in, t); }}"""
    assert host.run(source, 4, 4, ints(4), ints(8) + 1) == expected


@pytest.mark.parametrize(
    ("statement", "voters"),
    [
        ("if (l == 0 || in[l] > 1) VOTE;", [0, 2, 3]),
        ("if (l == 3 || in[l] == 0 || in[l + 4] == 6) VOTE;", [0, 2, 3]),
        ("if (l & 1 ? in[l] > 1 : in[l + 4] < 5) VOTE;", [0, 3]),
        ("for (int i = 0; i < in[l]; i++) if (in[i + l] == 3) { VOTE; break; }", [2, 3]),
        ("for (int i = 0; i < in[2]; i++) { if (l) { out[l] = i; if (in[l] == 2) continue; } VOTE; }", [0, 1, 3]),
    ],
)
def test_lanes_meet_at_a_vote_that_some_skip_and_all_meet_behind_it(run, statement, voters):
    source = f"""#define VOTE seen = sub_group_ballot(true).x
    kernel void k(global int *out, global int *in) {{
        int l = get_local_id(0), seen = 0;
        {statement}
        out[l] = seen + 100 * sub_group_reduce_add(1);
    }}"""
    found = run(source, 4, 4, ints(4), np.arange(8, dtype="i4"))
    assert found == [400 + (lane in voters) * sum(1 << voter for voter in voters) for lane in range(4)]
