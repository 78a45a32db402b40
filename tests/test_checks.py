"""Each kind of fault, with its message and its line; and correct kernels that must raise no alarm."""

import pytest
from outputs import EXAMPLES, launches, query, write_launch

TILE = "local int tile[64];"
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def checked(warploom, lines, *options, status):
    """Runs two work-groups of 64 on `v`. The first of `lines` is line 3."""
    source = "\n".join(["kernel void k(global int *v, int zero) {", "int i = get_local_id(0);", *lines, "}"])
    launch = 'options = "-cl-std=CL3.0"\nglobal_size = 128\ngroup_size = 64\narguments = { v.count = 256, zero = 0 }'
    return warploom("launch", write_launch(warploom.folder, source, launch), "--quiet", *options, status=status).stderr


ALWAYS = {
    "global load": (
        ["v[get_global_id(0)] = v[i + 200];"],
        "3: out-of-bounds load: work-item (56, 0, 0) reads 4 bytes at offset 1024 of argument `v`",
    ),
    "an overrun of a private array": (
        ["int own[4];", "for (int n = 0; n <= 4; n++) own[n] = v[128 + n];", "v[get_global_id(0)] = own[0] + own[3];"],
        "4: out-of-bounds store: work-item (0, 0, 0) writes 4 bytes at offset 16 of `own`",
    ),
    "a constant index before a table": (
        ["const int w[3] = {1, 2, 1};", "for (int n = -1; n <= 1; n++) v[get_global_id(0)] += w[n];"],
        "4: out-of-bounds load: work-item (0, 0, 0) reads 4 bytes at offset -4 of `w`",
    ),
    "local store": (
        [TILE, "tile[i + 1] = i;", BARRIER, "v[get_global_id(0)] = tile[1 + zero];"],
        "4: out-of-bounds store: work-item (63, 0, 0) writes 4 bytes at offset 256 of `tile`",
    ),
    "private load": (
        ["int own[8];", "for (int n = 0; n < 8; n++) own[n] = v[128 + n];", "v[get_global_id(0)] = own[i];"],
        "5: out-of-bounds load: work-item (8, 0, 0) reads 4 bytes at offset 32 of `own`",
    ),
    "constant load": (
        ["constant int table[3] = {4, 5, 7};", "v[get_global_id(0)] = table[i];"],
        "4: out-of-bounds load: work-item (3, 0, 0) reads 4 bytes at offset 12 of `",
    ),
    "a wide printf": (
        ['if (i == 0) printf("%2000000000d", i);'],
        '3: bad printf: work-item (0, 0, 0) prints with "%2000000000d", which exceeds the limit of 65536 bytes',
    ),
    "wild pointer": (
        ["*(global int *)(0x123456780L + zero) = 1;"],
        "3: out-of-bounds store: work-item (0, 0, 0) writes 4 bytes at 0x123456780, which is not in device memory",
    ),
    "a barrier on each side": (
        ["if (i < 32) { v[get_global_id(0)] = 1;", BARRIER, "} else { v[get_global_id(0)] = 2;", BARRIER, "}"],
        "4: missed barrier: ",
    ),
    "barrier": (
        ["if (i < 40)", BARRIER],
        "4: missed barrier: work-item (40, 0, 0) has finished while 40 of its work-group's 64 wait",
    ),
}

WITH_CHECK = {
    "local race": (
        [TILE, "tile[i] = i + 1;", "v[get_global_id(0)] = tile[i ^ 1];"],
        "5: data race: work-item (0, 0, 0) reads 4 bytes at offset 4 of `tile`, which has 256 bytes; "
        "work-item (1, 0, 0) writes the same place on line 4",
    ),
    "a global fence around a tile": (
        [TILE + "tile[i] = i + 1;", "barrier(CLK_GLOBAL_MEM_FENCE);", "v[get_global_id(0)] = tile[63 - i];"],
        "same place on line 3, and the barrier between them on line 4 lacks CLK_LOCAL_MEM_FENCE",
    ),
    "a local fence around a buffer": (
        ["v[get_global_id(0)] = 1;", BARRIER, "v[128 + get_global_id(0)] = v[get_global_id(0) ^ 63];"],
        "the barrier between them on line 4 lacks CLK_GLOBAL_MEM_FENCE",
    ),
    "atomics before zeroing": (
        [TILE, "tile[i] = 0;", "atomic_inc(tile + (i & 3));", BARRIER, "v[get_global_id(0)] = tile[i];"],
        "5: data race: ",
    ),
    "printf": (['if (i == 0) printf("%d %d", i);'], "3: bad printf: "),
    "global race": (["v[0] += i + 1;"], "3: data race: work-item (0, 0, 0) writes 4 bytes at offset 0 of argument `v`"),
    "race between work-groups": (["if (i == 0)", "v[0] = get_group_id(0) + 1;"], "4: data race: "),
    "atomic against plain": (["atomic_inc(v);", "if (i == 9) v[1 + get_group_id(0)] = v[zero];"], "data race: "),
    "uninitialised local": (
        [TILE, "if (i < 60) tile[i] = i;", BARRIER, "v[get_global_id(0)] = tile[63 - i];"],
        "6: uninitialised read: work-item (0, 0, 0) reads 4 bytes at offset 252 of `tile`",
    ),
    "uninitialised private": (
        ["int own[8];", "own[zero] = 1;", "v[get_global_id(0)] = own[i & 7];"],
        "5: uninitialised read: work-item (1, 0, 0) reads 4 bytes at offset 4 of `own`",
    ),
    "one of two merged loads": (
        ["local int2 pairs[64]; pairs[i].x = i;", BARRIER, "int2 p = pairs[i]; v[get_global_id(0)] = p.x + p.y;"],
        "5: uninitialised read: work-item (0, 0, 0) reads 4 bytes at offset 4 of `pairs`",
    ),
    "a sum that is not cleared": (
        ["int sum;", "for (int n = 0; n < zero + 3; n++) sum += v[128 + n];", "v[get_global_id(0)] = 2 * sum;"],
        "5: uninitialised read: work-item (0, 0, 0) uses a value that comes from `sum` before that was set",
    ),
    "a variable that one side sets": (
        ["int x;", "if (i < 60) x = v[128 + i];", "if (x > 3) v[get_global_id(0)] = 1;"],
        "5: uninitialised read: work-item (60, 0, 0) uses a value that comes from `x` before",
    ),
    "a sum of values that were parked in local memory": (
        [
            "int x; if (i < 60) x = v[128 + i];" + TILE + "tile[i] = x;",
            "for (int step = 32; step > 0; step /= 2) {" + BARRIER + "if (i < step) tile[i] += tile[i + step]; }",
            "if (i == 0) v[get_group_id(0)] = tile[0];",
        ],
        "5: uninitialised read: work-item (0, 0, 0) uses a value that comes from `x` before that was set",
    ),
    "a parked element of a vector, through a generic pointer": (
        [
            "int x; if (i < 60) x = i; local int2 pairs[64]; int2 *all = pairs; all[i] = (int2)(1, x);" + BARRIER,
            "v[get_global_id(0)] = all[63 - i].x;",
            "v[128 + get_global_id(0)] = all[63 - i].y;",
        ],
        "5: uninitialised read: work-item (0, 0, 0) uses a value that comes from `x`",
    ),
    "a local atomic on a sum that is not cleared": (
        ["local int all; int sum; if (i == 0) all = 0;" + BARRIER, "atomic_add(&all, sum + i);"],
        "4: uninitialised read: ",
    ),
    "an index that is not set": (["int n;", "v[n] = 0;"], "4: uninitialised read: "),
    "an array in registers": (
        ["int own[4];", "for (int n = 0; n < 3; n++) own[n] = v[128 + n];", "v[get_global_id(0)] = own[0] + own[3];"],
        "5: uninitialised read: work-item (0, 0, 0) uses a value that comes from offset 12 of `own`",
    ),
    "a constant zero divisor": (["int none = 0;", "v[get_global_id(0)] = i / none;"], "4: division by zero: "),
    "lockstep across warps": (
        ["volatile " + TILE, "tile[i] = i;", "v[get_global_id(0)] = tile[i ^ 32];"],
        "data race: ",
    ),
    "zeroing beside atomics": (["if (get_global_id(0) == 127) v[0] = 0;", "atomic_inc(v);"], "data race: "),
    "misaligned": (
        ["v[get_global_id(0)] = *(global int *)((global char *)v + 513 + zero);"],
        "3: misaligned access: work-item (0, 0, 0) reads 4 bytes at offset 513",
    ),
    "division": (["v[get_global_id(0)] = 7 / (i - 5);"], "3: division by zero: work-item (5, 0, 0)"),
    "uniform remainder": (["v[get_global_id(0)] = 7L % zero;"], "3: division by zero: "),
}

CORRECT = {
    "barrier": [TILE, "tile[i] = i;", BARRIER, "v[get_global_id(0)] = tile[63 - i];"],
    "a barrier for each memory": [
        TILE + "tile[i] = v[get_global_id(0)] = 1;" + BARRIER + "barrier(CLK_GLOBAL_MEM_FENCE); barrier(0);",
        "v[128 + get_global_id(0)] = tile[63 - i] + v[get_global_id(0) ^ 63];",
    ],
    "bytes of one word": ["((global char *)v)[get_global_id(0)] = i + 1;"],
    "the same value": ["v[0] = 1;"],
    "lock": [
        "while (atomic_cmpxchg(v, 0, 1));",
        "mem_fence(CLK_GLOBAL_MEM_FENCE); v[1]++; mem_fence(CLK_GLOBAL_MEM_FENCE);",
        "atomic_xchg(v, 0);",
    ],
    "last work-group sums": [
        "local int last; v[2 + get_global_id(0)] = i; barrier(CLK_GLOBAL_MEM_FENCE);",
        "if (i == 0) last = atomic_inc(v) == 1;",
        "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
        "if (last) atomic_add(v + 1, v[2 + i] + v[66 + i]);",
    ],
    "sub-group barrier": [
        TILE,
        "tile[i] = i; sub_group_barrier(CLK_LOCAL_MEM_FENCE);",
        "v[get_global_id(0)] = tile[i ^ 1];",
    ],
    "collective": ["v[get_global_id(0)] = work_group_scan_inclusive_add(i) + work_group_reduce_max(i);"],
    "load that clang takes out of its condition": [
        "local int base; if (zero > 0 && i == 0) base = v[zero];",
        BARRIER,
        "v[get_global_id(0)] += zero > 0 ? base : 1;",
    ],
    "racing load that clang takes out of its condition": [
        "local int first; if (i == zero) first = v[255];",
        "v[get_global_id(0)] = i == 0 ? first : 1;",
    ],
    "copy of a struct that is partly set": [
        "typedef struct { int count, items[7]; } List; List list; list.count = zero + 2;",
        "for (int n = 0; n < list.count; n++) list.items[n] = n * i;",
        "if (i < 8) ((global List *)v)[get_group_id(0) * 8 + i] = list;",
    ],
    "one element of a vector": [
        "local int2 pairs[64]; pairs[i].y = i;",
        BARRIER,
        "v[get_global_id(0)] = pairs[63 - i].y;",
    ],
    "elements of one vector": [
        "if (i & 1) ((global int2 *)v)[get_global_id(0) / 2].x = i;",
        "else ((global int2 *)v)[get_global_id(0) / 2].y = i;",
    ],
    "a variable that is used where it was set": [
        "int x; if (v[128 + i] == zero && i < 9) x = i;",
        "x *= 2;" + TILE + "tile[i] = x;" + BARRIER,
        "if (i < 9) v[get_global_id(0)] = x + tile[8 - i];",
    ],
    "parked values that are summed and dropped, or overwritten": [
        "int x; if (i < 32) x = v[128 + i];" + TILE + "tile[i] = x;" + BARRIER,
        "int sum = tile[i] + tile[i ^ 1];" + BARRIER + "tile[i] = sum;" + BARRIER,
        "if (i < 32) v[get_global_id(0)] = tile[31 - i];" + BARRIER,
        "int *own = tile + i; *own = 1;" + BARRIER + "v[get_global_id(0)] += tile[63 - i];",
    ],
    "a vector that is set by parts": [
        "char4 c; int3 w; c.x = i; w.x = i; if (i < 9) { c.y = 1; w.y = 2; }",
        "v[get_global_id(0)] = c.x + select(w.x, w.y + c.y, i < 9);",
    ],
    "lockstep within a warp": ["volatile " + TILE, "tile[i] = i;", "v[get_global_id(0)] = tile[i ^ 31];"],
    "one volatile flag": [
        "volatile local int changed; if (i == 0) changed = 0;",
        BARRIER + "changed = 1;" + BARRIER,
        "v[get_global_id(0)] = changed;",
    ],
    "atomic loads and stores": [
        "local atomic_int n; if (i == 0) atomic_init(&n, 0);" + BARRIER,
        "atomic_store_explicit(&n, i, memory_order_relaxed, memory_scope_work_group);",
        "v[get_global_id(0)] = atomic_load_explicit(&n, memory_order_relaxed, memory_scope_work_group);",
    ],
    "guarded division": ["v[get_global_id(0)] = i % 4 ? 100 / (i % 4) : 0;"],
    "guarded division by a power of two that reaches zero": [
        "uint g = i, s = 0;",
        "for (uint step = 8, k = 0; k < zero + 8; k++, step >>= 1) {",
        "  if (step) s += g % step;",
        "  s += step ? (g + k) / step : 1; }",
        "v[get_global_id(0)] = s;",
    ],
    "unaligned vectors": ["v[get_global_id(0)] = vload4(0, v + 129 + i).w + vload2(0, (global char *)v + 801).y;"],
}


@pytest.mark.parametrize("name", ALWAYS)
def test_a_fault_that_is_always_reported(warploom, mode, name):
    lines, message = ALWAYS[name]
    report = checked(warploom, lines, mode, status=0)
    assert report.count(f"k.cl:{message}") == 1 and lines[int(message.split(":")[0]) - 3] in report


@pytest.mark.parametrize("name", WITH_CHECK)
def test_a_fault_that_check_finds(warploom, mode, name):
    lines, message = WITH_CHECK[name]
    assert message in checked(warploom, lines, mode, "--check", "--threads=1", status=1)
    assert "work-item" not in checked(warploom, lines, mode, status=0)


@pytest.mark.parametrize("name", CORRECT)
def test_no_false_alarm(warploom, mode, name):
    assert checked(warploom, CORRECT[name], mode, "--check", status=0) == ""


ENDLESS = ["for (uint n = 9; n >= 0; n--)", "v[get_global_id(0)] += n;"]


def test_a_loop_with_no_way_out_ends_the_launch(warploom):
    program = f"""
        host = Host()
        buffer = cl.Buffer(host.context, 0, 4)
        host.kernel({"kernel void k(global int *v) {" + chr(10).join(ENDLESS) + "}"!r})(host.queue, (1,), None, buffer)
        host.queue.flush()
        cl.enqueue_copy(host.queue, ints(1), buffer)
    """
    report = warploom.python(program, "--gpu=tiny", status=1).stderr
    assert "no way out, so the launch could never end" in report and ":1: this loop had run longest" in report


def test_the_cycle_limit_names_the_longest_loop(warploom, mode):
    report = checked(warploom, ENDLESS, "--gpu=tiny", "--max-cycles=200000", mode, status=1)
    assert "(--max-cycles)\n  k.cl:3: this loop had run longest\n     3 | for (uint n" in report


def test_checking_changes_no_cycle_of_a_kernel_without_suspects(warploom, tmp_path):
    for name, options in {"plain": [], "checked": ["--check"]}.items():
        checked(warploom, CORRECT["barrier"], f"--stats={name}", *options, status=0)
    assert launches(tmp_path / "plain") == launches(tmp_path / "checked")


def test_a_fault_is_in_the_statistics_and_the_trace(warploom, tmp_path):
    checked(warploom, ["v[i + 250] = 1;"], "--stats=s", "--trace=t", status=0)
    ((fault,),) = (launch["faults"] for launch in launches(tmp_path / "s"))
    assert (fault["kind"], fault["line"], fault["count"], fault["work_item"]) == (
        "out-of-bounds store",
        3,
        116,
        [6, 0, 0],
    )
    assert query(tmp_path / "t", "select name from slice where category = 'fault'") == [[("out-of-bounds store",)]]


def test_read_only_and_released_buffers_and_misused_pipes(warploom, mode):
    program = """
        host = Host()
        fixed = cl.Buffer(host.context, cl.mem_flags.READ_ONLY, 4)
        for _ in range(3): host.kernel("kernel void k(global int *v) { *v = 1; }")(host.queue, (1,), None, fixed)
        gone = cl.csvm_empty(host.context, 1, "i4")
        address = np.uint64([gone.ctypes.data])
        del gone
        host.run("kernel void k(global ulong *v) {\\n *v = *(global int *)*v; }", 1, 1, address)
        host.run('''kernel void k(global int *v, write_only pipe int p) {
            reserve_id_t first = reserve_write_pipe(p, 2);
            write_pipe(p, first, 2, v);
            commit_write_pipe(p, first);
            write_pipe(p, first, 0, v);
            reserve_write_pipe(p, 1); }''', 1, 1, ints(1), host.pipe(4))
    """
    report = warploom.python(program, "--check", "--quiet", mode, status=1).stderr
    assert (
        report.count(":1: write to a read-only buffer: work-item (0, 0, 0) writes 4 bytes at offset 0 of argument `v`")
        == 1
    )
    assert ":2: out-of-bounds load: work-item (0, 0, 0) reads 4 bytes of device memory that is in no buffer" in report
    assert ":3: pipe misuse: work-item (0, 0, 0) uses packet 2 of a reservation of 2" in report
    assert ":5: pipe misuse: work-item (0, 0, 0) uses a reservation that is not open" in report
    assert ":6: pipe misuse: work-item (0, 0, 0) makes a reservation that is never committed" in report


@pytest.mark.parametrize("gpu", ["h100", "tiny"])
def test_a_loop_that_stores_the_same_values_is_stuck(warploom, tmp_path, mode, gpu):
    (tmp_path / "pipeline.cl").write_text((EXAMPLES / "pipeline.cl").read_text())
    (tmp_path / "serial.toml").write_text((EXAMPLES / "pipeline.toml").read_text().replace("after = []", ""))
    stuck = warploom("launch", "serial.toml", "--max-cycles=300000", f"--gpu={gpu}", mode, status=1)
    assert "deadlock" in stuck.stderr and "pipeline.cl:6" in stuck.stderr
