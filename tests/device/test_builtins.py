"""Each family of built-ins, against NumPy."""

import numpy as np
import pytest
from host import ints

FLOATS = {"half": np.float16, "float": np.float32, "double": np.float64}
EXTENSIONS = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"


def edge_values(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.3, 1, 2.5, 1000.75, info.max, np.inf, np.nan]
    return np.array(sizes + [-size for size in sizes], dtype)


def apply(run, expression, name, result, *arrays):
    """The value of `expression` for each `x` and `y`, which have the type `name`."""
    source = f"""{EXTENSIONS} kernel void k(global {result[0]} *out, global {name} *xs, global {name} *ys) {{
        {name} x = xs[get_global_id(0)], y = ys[get_global_id(0)], other;
        out[get_global_id(0)] = {expression};
    }}"""
    out = np.zeros(len(arrays[0]), result[1])
    run(source, len(out), None, out, arrays[0], arrays[-1], options="-cl-std=CL3.0 -w")
    return out


def by_magnitude(x, y):
    return np.where(abs(x) > abs(y), x, np.where(abs(y) > abs(x), y, np.fmax(x, y)))


def fraction(x, _):
    return np.where(np.isinf(x), 0, np.minimum(x - np.floor(x), np.nextafter(x.dtype.type(1), x.dtype.type(0))))


EXACT = {
    "nextafter(x, y)": np.nextafter,
    "maxmag(x, y)": by_magnitude,
    "fract(x, &other)": fraction,
    "modf(x, &other)": lambda x, _: np.modf(x)[0],
    "(modf(x, &other), other)": lambda x, _: np.trunc(x),
    "sign(x)": lambda x, _: np.nan_to_num(np.sign(x)),
    "x * y": np.multiply,
    "isnormal(x) + 2 * isinf(x) + 4 * signbit(y) + 8 * islessgreater(x, y)": lambda x, y: (
        (np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny))
        + 2 * np.isinf(x)
        + 4 * np.signbit(y)
        + 8 * ((x < y) | (x > y))
    ),
}


@pytest.mark.parametrize("name", FLOATS)
@pytest.mark.parametrize("expression", EXACT)
def test_exact_functions_at_the_edges(run, name, expression):
    x, y = (grid.ravel() for grid in np.meshgrid(*[edge_values(FLOATS[name])] * 2))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(apply(run, expression, name, (name, x.dtype), x, y), EXACT[expression](x, y))


@pytest.mark.parametrize("name, exponent", [("float", 120), ("double", 1000)])
def test_lengths_neither_overflow_nor_vanish(run, name, exponent):
    scales = FLOATS[name](2) ** np.array([-exponent, 0, exponent], FLOATS[name])
    for expression, expected in [("length(V)", 5 * scales), ("normalize(V).y", [0.8] * 3)]:
        found = apply(run, expression.replace("V", f"({name}2)(3 * x, 4 * x)"), name, (name, scales.dtype), scales)
        np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("mode, expected", [("rte", [2048, -2052]), ("rtz", [2048, -2050]), ("rtp", [2050, -2050])])
def test_halves_are_stored_in_each_rounding_mode(run, mode, expected):
    source = f"kernel void k(global half *out, global float2 *in) {{ vstore_half2_{mode}(*in, 0, out); }}"
    assert run(source, 1, 1, np.zeros(2, "f2"), np.float32([2049, -2051])) == expected


def test_shuffles_take_their_indices_modulo_the_width(run):
    source = "kernel void k(global uint4 *v) { v[0] = shuffle2(v[1].lo, v[1].hi * 10, v[0]); }"
    assert run(source, 1, 1, np.uint32([3, 4, 1, 6, 1, 2, 3, 4]))[:4] == [40, 1, 2, 30]


def test_compare_and_exchange_updates_what_it_expected(run):
    source = """kernel void k(global atomic_long *total) {
        long seen = -1;
        while (!atomic_compare_exchange_weak(total, &seen, seen + (1L << 33) + get_global_id(0))) {}
    }"""
    assert run(source, 40, 20, np.zeros(1, "i8")) == [40 * 2**33 + sum(range(40))]


def test_ballots_and_scans_count_only_the_lanes_on_the_path(host):
    source = """kernel void k(global int4 *out) {
        int id = get_local_id(0);
        if (id % 3) return;
        out[id] = (int4)(sub_group_ballot_exclusive_scan(sub_group_ballot(true)), sub_group_broadcast_first(id),
                         sub_group_non_uniform_scan_exclusive_min((char)-id), get_max_sub_group_size());
    }"""
    rows = np.reshape(host.run(source, 20, 20, ints(80)), (20, 4)).tolist()
    for lane in range(0, 20, 3):
        width = rows[lane][3]
        before = [other for other in range(lane // width * width, lane) if other % 3 == 0]
        assert rows[lane][:3] == [len(before), [*before, lane][0], min([127] + [-other for other in before])]


def test_integers_beyond_64_bits(run):
    source = """kernel void k(global ulong *v) {
        unsigned _BitInt(128) x = (unsigned _BitInt(128))v[0] * v[1] - v[2];
        x = x << v[3] ^ (_BitInt(128))x >> v[4];
        v[0] = x, v[1] = x >> 64, v[2] = x > (unsigned _BitInt(128))v[2] << 64;
    }"""
    a, b, c = 0xFEDCBA9876543210, 0xF00DF00DF00DF00D, 2**64 - 5
    for left, right in [(0, 127), (64, 3), (70, 64), (5, 0)]:
        x = a * b - c
        x = (x << left ^ (x - 2**128) >> right) % 2**128
        assert run(source, 1, 1, np.uint64([a, b, c, left, right]))[:3] == [x % 2**64, x >> 64, x > c << 64]


def test_the_same_call_on_both_sides_of_a_branch_stays_two_calls(run):
    source = """kernel void k(global int *v) {
        int id = get_local_id(0);
        if (id < 2) v[id] = sub_group_broadcast_first(id); else v[id] = sub_group_broadcast_first(id);
    }"""
    assert run(source, 4, 4, ints(4)) == [0, 0, 2, 2]


@pytest.mark.parametrize("name", ["float", "double"])
def test_floating_point_atomics(run, name):
    source = f"""kernel void k(global atomic_{name} *v) {{
        local atomic_{name} partial;
        {name} x = get_global_id(0) - 2.5f;
        if (get_local_id(0) == 0) atomic_init(&partial, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_sub_explicit(&partial, x, memory_order_relaxed, memory_scope_work_group);
        atomic_fetch_min(v + 1, x);
        atomic_fetch_max(v + 2, -x - 3);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atomic_fetch_add(v, atomic_load(&partial));
    }}"""
    assert run(source, 80, 40, np.array([0, -1, -9], FLOATS[name])) == [200 - sum(range(80)), -2.5, -0.5]
