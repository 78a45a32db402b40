//! Loops that wait: locks make progress, and hopeless ones are noticed.

use warploom_isa::NdRange;

use super::harness::{Bench, MODES, words};
use crate::Checks;

const HEADER: &str = r#"
    kernel "k"
      param a0 "words" "" global
      private_bytes 4
      input ud0 = a0
    b0:
      r0 = id.local.x
"#;

/// Three work-groups of 40 on four words. Gives those, or `None` for a deadlock.
fn outcome(body: &str) -> Option<Vec<u32>> {
    let bench = Bench::parse(&format!("{HEADER}{body}"), 32);
    let [functional, replayed] = MODES.map(|mode| {
        let buffer = bench.buffer(&[0; 4]);
        let launch = bench.launch(NdRange::linear(120, 40), &[&buffer], Checks::All);
        let finished = bench.run(&launch, mode);
        assert_eq!(launch.take_faults(), []);
        finished.map(|_| words(&buffer))
    });
    assert_eq!(functional, replayed);
    functional
}

#[test]
fn lanes_of_one_warp_take_a_lock_in_turn_and_meet_again() {
    let body = "
          jump b1
        b1:
          r1 = atomic.compare_exchange.global.u32 [ud0], 0, 1
          p0 = compare.ne.u32 r1, 0
          branch p0, b1, b2 reconverge b2
        b2:
          r2 = load.global.u32 [ud0 + 4]
          r2 = add.u32 r2, 1
          store.global.u32 [ud0 + 4], r2
          atomic.exchange.global.u32 [ud0], 0
          r3 = reduce.add.u32 1, 0
          atomic.add.global.u32 [ud0 + 8], r3
          barrier
          exit";
    assert_eq!(outcome(body), Some(vec![0, 120, 3 * (32 * 32 + 8 * 8), 0]));
}

#[test]
fn a_path_waits_for_its_sibling_and_a_work_group_for_a_later_one() {
    let body = "
          p0 = compare.ne.u32 r0, 5
          branch p0, b1, b2 reconverge b3
        b1:
          r1 = load.global.u32.volatile [ud0]
          p1 = compare.lt.u32 r1, 3
          branch p1, b1, b3 reconverge b3
        b2:
          atomic.add.global.u32 [ud0], 1
          jump b3
        b3:
          atomic.add.global.u32 [ud0 + 4], 1
          exit";
    assert_eq!(outcome(body), Some(vec![3, 120, 0, 0]));
}

#[test]
fn a_flag_that_nothing_sets_is_a_deadlock() {
    for load in ["load.global.u32.volatile", "load.global.u32"] {
        let body = format!(
            "  jump b1
            b1:
              r1 = {load} [ud0]
              store.private.u32 [0], r1
              p0 = compare.eq.u32 r1, 0
              branch p0, b1, b2 reconverge b2
            b2:
              exit"
        );
        assert_eq!(outcome(&body), None);
    }
}

#[test]
fn lanes_wait_for_a_long_loop_that_only_glances_at_a_flag() {
    let body = "
          r2 = and.u32 r0, 1
          r2 = mul.u32 r2, 20000
          jump b1
        b1:
          r1 = load.global.u32.volatile [ud0]
          r2 = add3.s32 r2, r1, -1
          p0 = compare.gt.s32 r2, 0
          branch p0, b1, b2 reconverge b2
        b2:
          r3 = reduce.add.u32 1, 0
          atomic.add.global.u32 [ud0 + 4], r3
          exit";
    assert_eq!(outcome(body), Some(vec![0, 3 * (32 * 32 + 8 * 8), 0, 0]));
}

#[test]
fn a_loop_that_gives_up_is_no_deadlock() {
    let body = "
          r2 = mov.u32 0
          jump b1
        b1:
          r1 = load.global.u32.volatile [ud0]
          r2 = add3.u32 r2, r1, 1
          p0 = compare.lt.u32 r2, 1000
          branch p0, b1, b2 reconverge b2
        b2:
          atomic.max.global.u32 [ud0 + 4], r2
          exit";
    assert_eq!(outcome(body), Some(vec![0, 1000, 0, 0]));
}
