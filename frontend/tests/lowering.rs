//! What lowering makes of small programs, and what it says about wrong ones.
//!
//! The snapshots start from LLVM IR or PTX, so that they do not depend on the release of clang.
#![cfg(test)]

use std::fmt::Write;
use std::fs;

use warploom_frontend::{BuildOptions, Error, Object, ObjectKind, Source, compile, lower};
use warploom_isa::{Module, Op, Space, Target};

const TOUR: &[u8] = include_bytes!("kernels/tour.spv");

fn object(text: &str, options: &str) -> Object {
    let (name, text) = ("k.cl".into(), text.into());
    let options = BuildOptions::parse(options).unwrap();
    compile(&Source { name, text }, &[], &options)
        .unwrap()
        .object
}

fn build(object: &Object) -> Result<Module, Error> {
    lower(object, &Target::default())
}

#[test]
fn listings() {
    for file in fs::read_dir("tests/lowering").unwrap() {
        let path = file.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let object = match path.extension().is_some_and(|ending| ending == "ptx") {
            true => Object::from_ptx("k", text.as_bytes()).unwrap(),
            false => Object::from_llvm_ir(&text),
        };
        let module = build(&object).unwrap();
        insta::assert_snapshot!(path.file_stem().unwrap().to_str(), module);
    }
}

fn ptx(text: &str, target: &Target) -> Result<Module, Error> {
    let text = format!(".version 8.0\n.target sm_90\n.address_size 64\n{text}");
    lower(&Object::from_ptx("k.ptx", text.as_bytes())?, target)
}

#[test]
fn what_ptx_cannot_do_refuses_only_the_kernels_that_reach_it() {
    let text = ".extern .func missing();
        .func strange() { .reg .b64 x; multimem.st.b64 [x], x; }
        .entry good() { ret; }
        .entry caller() { call strange; }
        .entry modifier() { .reg .b32 x; add.rn.s32 x, x, x; }
        .entry undefined() { call missing; }
        .entry misspelt() { mov.b32 y, 1; }
        .entry garbled() { add.s32 , ; }
        .entry large() { .shared .b8 tile[99999]; st.shared.b8 [tile], 1; }
        .entry votes() { .reg .b32 x; activemask.b32 x; }";
    let module = ptx(
        text,
        &Target {
            warp_size: 64,
            ..Target::default()
        },
    )
    .unwrap();
    assert_eq!(
        Vec::from_iter(module.kernels.iter().map(|kernel| &kernel.name)),
        ["good"]
    );
    let reasons = module
        .refused
        .iter()
        .map(|(name, reason)| format!("{name}: {reason}\n"));
    let damaged = ptx(".entry cut() {\nret;", &Target::default()).unwrap_err();
    insta::assert_snapshot!(format!("{}{damaged}", String::from_iter(reasons)));
}

#[test]
fn a_librarys_code_belongs_to_the_line_that_called_it() {
    let text = r#".entry k(.param .u64 p) {
            .reg .b64 x;
            ld.param.u64 x, [p];
            .loc 1 7 1
            .loc 2 100 1, function_name f, inlined_at 1 7 1
            .loc 2 200 1, function_name g, inlined_at 2 100 1
            red.add.u32 [x], 1;
            .loc 1 3 1, function_name h, inlined_at 1 8 1
            st.u32 [x+4], 1;
        }
        .file 1 "/home/k.cu"
        .file 2 "/usr/local/cuda/include/atomics.h""#;
    let module = ptx(text, &Target::default()).unwrap();
    let accesses = module.kernels[0]
        .insts
        .values()
        .filter(|inst| inst.op.access().is_some());
    let places = accesses.map(|inst| inst.location.unwrap());
    let places: Vec<_> = places
        .map(|place| (&module.files[place.file].name[..], place.line))
        .collect();
    assert_eq!(places, [("k.cu", 7), ("k.cu", 3)]);
}

#[test]
fn mistakes_are_named_with_their_place() {
    let doubling: String = (1..40)
        .map(|n| format!("int f{n}(int x) {{ return f{}(x) + f{0}(x + 1); }} ", n - 1))
        .collect();
    let sources = [
        "int odd(int n);\nint even(int n) { return !n || odd(n - 1); }\nint odd(int n) { return n && even(n - 1); }\n\
         kernel void k(global int *v) { *v = even(*v); }",
        "int missing(int);\nkernel void k(global int *v) {\n *v = missing(1);\n}",
        "extern constant int limit;\nkernel void k(global int *v) { *v = limit; }",
        "kernel void k(global int *v) { local int tile[20000]; tile[*v] = 1; *v = tile[3]; }",
        "kernel void k(global int *v) { int own[200000]; own[*v] = 1; *v = own[3]; }",
        "kernel void k(constant char *format) {\n printf(format, 1);\n}",
        "kernel void k() {\n __asm__(\"nop\");\n}",
        &format!(
            "int f0(int x) {{ return x; }} {doubling}\nkernel void k(global int *v) {{ *v = f39(*v); }}"
        ),
    ];
    let mut messages = String::new();
    for source in sources {
        writeln!(
            messages,
            "{}",
            build(&object(source, "-cl-opt-disable")).unwrap_err()
        )
        .unwrap();
    }
    let kernel = object("kernel void k() {}", "");
    writeln!(
        messages,
        "{}",
        build(&Object::link([&kernel, &kernel], ObjectKind::Executable)).unwrap_err()
    )
    .unwrap();

    let deep = format!("%v = alloca {}i8{}", "[1 x ".repeat(5000), "]".repeat(5000));
    let statements = [
        "%v = frobnicate i32 1",
        "%v = add i32 %nowhere, 1",
        "%v = add i32 1,",
        "%v = fadd i32 1, 2",
        "%v = alloca [2000000 x [2000000 x i8]]",
        "%v = load [100000 x i32], ptr null",
        "%v = add i2000 1, 2",
        &deep,
    ];
    for statement in statements {
        let text = format!("define spir_kernel void @k() {{\n  {statement}\n  ret void\n}}");
        writeln!(
            messages,
            "{}",
            build(&Object::from_llvm_ir(&text)).unwrap_err()
        )
        .unwrap();
    }
    writeln!(
        messages,
        "{}",
        Object::from_spirv(&TOUR[..28 + 4]).unwrap_err()
    )
    .unwrap();
    let overflowing = Object::from_llvm_ir("@bits = global <8 x i1> splat (i1 true)");
    writeln!(messages, "{}", build(&overflowing).unwrap_err()).unwrap();
    insta::assert_snapshot!(messages);
}

#[test]
fn values_beyond_the_registers_are_spilled() {
    let source = "kernel void k(global float *v) {
        v += get_global_id(0);
        float kept[60];
        for (int i = 0; i < 60; i++) kept[i] = v[i * 64];
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int i = 0; i < 60; i++) v[i * 64] = kept[59 - i];
    }";
    let [roomy, tight] = [255, 40].map(|max_registers| {
        let target = Target {
            max_registers,
            ..Target::default()
        };
        lower(&object(source, ""), &target)
            .unwrap()
            .kernels
            .remove(0)
    });
    assert!((60..=72).contains(&roomy.hardware_registers) && roomy.private_bytes == 0);
    let is_spill = |op: &Op| matches!(op, Op::Store(access) if access.space == Space::Private);
    let spills = tight
        .insts
        .values()
        .filter(|inst| is_spill(&inst.op))
        .count();
    assert!(
        tight.hardware_registers <= 40 && (20..=40).contains(&spills),
        "{spills}"
    );
}

/// How many instructions of a source's kernel are of some kind.
fn count(source: &str, max_registers: u32, is_counted: impl Fn(&Op) -> bool) -> usize {
    let target = Target {
        max_registers,
        ..Target::default()
    };
    let module = lower(&object(source, ""), &target).unwrap();
    let insts = module.kernels[0].insts.values();
    insts.filter(|inst| is_counted(&inst.op)).count()
}

fn is_private(op: &Op) -> bool {
    op.access().is_some_and(|it| it.space == Space::Private)
}

#[test]
fn a_spilled_value_is_loaded_once_for_uses_that_follow_each_other() {
    let source = "kernel void k(global float *v) {
        v += get_global_id(0);
        float kept[60];
        for (int i = 0; i < 60; i++) kept[i] = v[i * 64];
        barrier(CLK_GLOBAL_MEM_FENCE);
        #pragma unroll
        for (int i = 0; i < 240; i++) v[i * 64] = kept[i / 4] + i;
    }";
    let is_store = |op: &Op| is_private(op) && matches!(op, Op::Store(_));
    let stores = count(source, 40, is_store);
    assert!(stores >= 24 && count(source, 40, is_private) == 2 * stores);
}

#[test]
fn a_loop_with_a_barrier_is_unrolled() {
    let source = "kernel void k(global int *v, int n) {
        for (int i = 0; i < n; i++) { v[get_local_id(0)] += i; barrier(CLK_GLOBAL_MEM_FENCE); }
    }";
    assert_eq!(count(source, 255, |op| matches!(op, Op::Barrier(_))), 4 + 1);
}

#[test]
fn a_triangular_nest_keeps_a_large_matrix_in_memory_and_a_small_one_in_registers() {
    let elimination = |rows: u32| {
        format!(
            "#define N {rows}
            kernel void k(global float *v) {{
                float m[N][N];
                for (int i = 0; i < N * N; i++) m[i / N][i % N] = v[i * 64 + get_local_id(0)];
                for (int k = 0; k < N; k++)
                    for (int i = k + 1; i < N; i++) {{
                        m[i][k] /= m[k][k];
                        for (int j = k + 1; j < N; j++) m[i][j] -= m[i][k] * m[k][j];
                    }}
                v[get_local_id(0)] = m[N - 1][N - 1];
            }}"
        )
    };
    assert_eq!(count(&elimination(5), 255, is_private), 0);
    assert!(count(&elimination(10), 255, is_private) > 0);
}

#[test]
fn a_private_store_that_nothing_can_read_is_left_out() {
    let source = "kernel void k(global int *v, int n) {
        int own[4];
        for (int i = 0; i < n; i++) own[i] = v[i];
        own[0] += own[1];
        v[0] = own[0];
    }";
    let is_store = |op: &Op| is_private(op) && matches!(op, Op::Store(_));
    let unread = source
        .replace("own[0] += own[1];", "")
        .replace("= own[0]", "= own[0] + own[1]");
    assert_eq!(count(source, 255, is_store), count(&unread, 255, is_store));
}

#[test]
fn a_required_group_size_caps_the_registers() {
    let source =
        "__attribute__((reqd_work_group_size(1024, 1, 1))) kernel void k(global float *v) {
        v += get_global_id(0);
        float kept[80];
        for (int i = 0; i < 80; i++) kept[i] = v[i * 1024];
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int i = 0; i < 80; i++) v[i * 1024] = kept[79 - i];
    }";
    let kernel = build(&object(source, "")).unwrap().kernels.remove(0);
    assert!(kernel.hardware_registers <= 65_536 / 1024 && kernel.private_bytes > 0);
}

#[test]
fn a_power_of_two_that_a_loop_doubles_is_still_divided_by() {
    let source = "kernel void k(global uint *v, uint n) {
        for (uint step = 1; step < n; step *= 2) v[step] = (uint)get_local_id(0) % (2 * step);
    }";
    let listing = build(&object(source, "")).unwrap().to_string();
    assert!(listing.contains("rem.u32"), "{listing}");
}

/// How often each of some mnemonics is in the listing of a kernel with this body.
fn counts<const N: usize>(parameters: &str, body: &str, mnemonics: [&str; N]) -> [usize; N] {
    let source = format!("kernel void k({parameters}) {{ int i = get_global_id(0); {body} }}");
    let listing = build(&object(&source, "")).unwrap().to_string();
    let code = listing.lines().filter_map(|line| line.split(';').next());
    mnemonics.map(|mnemonic| code.clone().filter(|line| line.contains(mnemonic)).count())
}

#[test]
fn a_checksum_stays_a_loop_of_shifts() {
    let body = "uint c = v[i];
        for (int b = 0; b < 8; b++) c = c & 1 ? (c >> 1) ^ 0xEDB88320u : c >> 1;
        v[i] = c;";
    assert_eq!(counts("global uint *v", body, ["load.", "shr."]), [1, 8]);
}

#[test]
fn a_sum_stays_in_a_register_only_if_nothing_else_can_reach_it() {
    let body = "_Pragma(\"unroll 2\") for (int k = 0; k < 64; k++) c[i] += a[k];";
    let stores = |parameters| counts(parameters, body, ["store."]);
    assert_eq!(stores("global int *restrict c, global int *a"), [1]);
    assert_eq!(stores("global int *c, global int *a"), [2]);
}

#[test]
fn each_copy_of_an_unrolled_loop_knows_which_buffer_it_uses() {
    let body = "local int s[2][64];
        for (int k = 0; k < 4 * n; k++) { s[~k & 1][i] = s[k & 1][i + 1]; barrier(1); }
        v[i] = s[0][i];";
    let parities = |pragma| {
        let body = body.replace("for", &format!("_Pragma(\"{pragma}\") for"));
        counts("global int *v, int n", &body, ["logic."])
    };
    // Only the loop for the trips that are left over works it out.
    assert_eq!(parities("unroll 8"), parities("unroll 1"));
}

#[test]
fn a_memory_clobber_keeps_accesses_apart() {
    let accesses = |between| {
        let body = format!("v[i]++; {between} v[i]++;");
        counts("global int *v", &body, ["load.", "store."])
    };
    assert_eq!(accesses(""), [1, 1]);
    assert_eq!(accesses(r#"__asm__ volatile("" ::: "memory");"#), [2, 2]);
}

#[test]
fn a_private_table_is_read_from_constant_memory() {
    let body = "int table[] = {3, 1, 4, 1, 5, 9, 2, 6}; v[i] = table[v[i] & 7];";
    let found = counts("global int *v", body, [".private", "load.constant"]);
    assert_eq!(found, [0, 1]);
}

#[test]
fn a_wide_division_has_a_narrow_way() {
    let source = "kernel void k(global long *v) { v[0] = v[1] / v[2]; }";
    let listing = build(&object(source, "")).unwrap().to_string();
    assert!(listing.contains("div.s64") && listing.contains("div.u32"));
}

#[test]
fn every_instruction_has_a_line_from_either_reader() {
    let source = object(include_str!("kernels/tour.cl"), "-cl-std=CL2.0");
    for object in [source, Object::from_spirv(TOUR).unwrap()] {
        let module = build(&object).unwrap();
        let together = &module.kernels[module.find_kernel("together").unwrap()];
        assert_eq!(together.required_group_size, Some([64, 1, 1]));
        let line = |inst: &warploom_isa::Inst| inst.location.map(|location| location.line);
        assert!(together.insts.values().all(|inst| line(inst).is_some()));
        let atomic = together
            .insts
            .values()
            .find(|inst| matches!(inst.op, Op::Atomic(..)));
        assert_eq!(atomic.and_then(line), Some(34));
    }
}
