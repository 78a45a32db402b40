//! What each fault's message says.

use warploom_isa::NdRange;

use super::harness::{Bench, MODES, words};
use crate::{Argument, Checks, Launch};

const HEADER: &str = r#"
    file f0 "k.cl"
    kernel "k"
      param a0 "data" "" global
      local_bytes 32
      private_bytes 8
      variable v0 "tile" local at 0 bytes 32
      input ud0 = a0
    b0:
      r0 = id.local.x
"#;

/// Runs eight work-items in warps of four on eight words, in both modes.
fn run(body: &str, checks: Checks) -> (String, Vec<u32>) {
    let bench = Bench::parse(&format!("{HEADER}{body}\nexit"), 4);
    let [functional, replayed] = MODES.map(|mode| {
        let buffer = bench.buffer(&[1, 2, 3, 4, 5, 6, 7, 8]);
        let launch = bench.launch(NdRange::linear(8, 8), &[&buffer], checks);
        bench.run(&launch, mode).unwrap();
        (messages(&bench, &launch), words(&buffer))
    });
    assert_eq!(functional, replayed);
    functional
}

fn messages(bench: &Bench, launch: &Launch) -> String {
    let faults = launch.take_faults();
    let lines: Vec<_> = faults
        .iter()
        .map(|fault| fault.describe(bench.compiled.module()))
        .collect();
    lines.join("\n")
}

#[test]
fn a_bad_load_gives_zero_and_a_bad_store_changes_nothing() {
    let body = "
        r1 = load.global.u32 [ud0 + r0 * 4 - 8] in a0   ; f0:1
        barrier
        store.global.u32 [ud0 + r0 * 4], r1 in a0       ; f0:2
        store.global.u32 [ud0 + r0 * 4 + 32], 9         ; f0:3
        store.global.u32 [0 + r0 * 4], 9                ; f0:4
        atomic.add.global.u32 [0x123456789abc], 9       ; f0:5
        store.global.u32 [ud0 + 1000000], 9             ; f0:6
        store.local.u32 [4 + r0 * 4], 9 in v0           ; f0:7
        r2 = load.private.u32 [0 + r0 * 4]              ; f0:8";
    let (messages, data) = run(body, Checks::Basic);
    assert_eq!(data, [0, 0, 1, 2, 3, 4, 5, 6]);
    insta::assert_snapshot!(messages);
}

#[test]
fn barriers_that_part_of_a_work_group_misses() {
    let body = "
          p0 = compare.lt.u32 r0, 3
          branch p0, b1, b2 reconverge b3
        b1:
          barrier   ; f0:1
          barrier   ; f0:2
          jump b3
        b2:
          barrier   ; f0:3
          jump b3
        b3:";
    insta::assert_snapshot!(run(body, Checks::Basic).0);
}

#[test]
fn optional_checks() {
    let body = "
        r1 = load.local.u32 [0 + r0 * 4] in v0       ; f0:1
        r2 = load.private.u32 [4]                    ; f0:2
        r3 = load.global.u32 [ud0 + 2] in a0         ; f0:3
        r4 = div.s32 7, r0                           ; f0:4
        r5 = add.u32 r0, 1
        store.local.u32 [0 + r0 * 4], r5 in v0       ; f0:5
        r6 = xor.u32 r0, 1
        r7 = load.local.u32 [0 + r6 * 4] in v0       ; f0:6
        barrier
        r8 = load.local.u32 [0 + r6 * 4] in v0       ; f0:7
        store.global.u32 [ud0], r8 in a0             ; f0:8
        barrier
        store.global.u32 [ud0], 5 in a0              ; f0:9";
    assert_eq!(run(body, Checks::Basic).0, "");
    insta::assert_snapshot!(run(body, Checks::All).0);
}

#[test]
fn read_only_null_and_released_buffers() {
    let bench = Bench::parse(&format!("{HEADER}store.global.u32 [ud0], 1 in a0\nexit"), 4);
    let released = bench.buffer(&[0]).address();
    let arguments = [
        Argument::Buffer(bench.buffer(&[0]).read_only()),
        Argument::Address(0),
        Argument::Address(released),
    ];
    let messages = arguments.map(|argument| {
        let launch = Launch::new(
            &bench.compiled,
            NdRange::linear(1, 1),
            vec![argument],
            Checks::All,
        )
        .unwrap();
        bench.run(&launch, MODES[0]);
        messages(&bench, &launch)
    });
    insta::assert_snapshot!(messages.join("\n"));
}
