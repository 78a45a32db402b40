//! Banks and passes.

use warploom_isa::{Served, Space};
use warploom_sim::LaunchResult;
use warploom_sim::Reason::{LocalMemory, LocalQueue};

use crate::script::*;

const LOAD_AND_USE: &str = "b0:\n r0 = load.local.u32 [r1]\n r0 = add.u32 r0, 1\n exit";

fn load(stride: i32, bytes: u8, overrides: &[&str]) -> LaunchResult {
    script(LOAD_AND_USE, warps(1), move |warp| {
        _ = warp.block(0).access(Space::Local, 0, stride, bytes)
    })
    .run(overrides)
}

fn passes(stride: i32, bytes: u8, overrides: &[&str]) -> u64 {
    load(stride, bytes, overrides).counters.local_load_passes
}

#[test]
fn a_stride_of_32_words_takes_32_passes_and_one_of_33_takes_one() {
    let (conflicting, padded) = (load(32 * 4, 4, &[]), load(33 * 4, 4, &[]));
    assert_eq!(
        (
            conflicting.counters.local_load_passes,
            conflicting.counters.bank_conflicts
        ),
        (32, 31)
    );
    assert_eq!(
        (
            padded.counters.local_load_passes,
            padded.counters.bank_conflicts
        ),
        (1, 0)
    );
    assert_eq!(padded.cycles, START + 20 + 2);
    assert_eq!(conflicting.cycles, padded.cycles + 31);
    assert_eq!(conflicting.warp_cycles[LocalMemory], 19 + 31);

    let worst = conflicting.worst_local_access.unwrap();
    assert_eq!(
        (worst.cost, worst.ideal, worst.addresses[3]),
        (32, 1, 3 * 128)
    );
}

#[test]
fn passes_follow_the_common_divisor_of_stride_and_banks() {
    assert_eq!(
        [0, 1, 2, 3, 4, 8, 16].map(|words| passes(4 * words, 4, &[])),
        [1, 1, 2, 1, 4, 8, 16]
    );
    assert_eq!(passes(1, 1, &[]), 1);
    assert_eq!(passes(4, 4, &["local_memory.banks=8"]), 4);
    assert_eq!(passes(128, 4, &["local_memory.banks=31"]), 2);
    assert_eq!(passes(128, 4, &["local_memory.mapping=xor"]), 1);
    assert_eq!(passes(8, 4, &["local_memory.bank_width=8"]), 1);
}

#[test]
fn wide_loads_go_by_half_and_quarter_warps() {
    assert_eq!(
        [
            passes(8, 8, &[]),
            passes(16, 8, &[]),
            passes(16, 16, &[]),
            passes(0, 16, &[])
        ],
        [2, 4, 4, 4]
    );
    let paired = ["local_memory.paired_loads=true"];
    assert_eq!(
        [
            passes(0, 8, &paired),
            passes(0, 16, &paired),
            passes(16, 16, &paired)
        ],
        [1, 2, 4]
    );
}

#[test]
fn only_active_lanes_conflict() {
    let three_in_a_bank = |warp: &mut Warp| {
        _ = warp
            .block(0)
            .on(0b1111)
            .scatter(Space::Local, 4, |lane| lane.min(2) * 128)
    };
    assert_eq!(
        script(LOAD_AND_USE, warps(1), three_in_a_bank)
            .run(&[])
            .counters
            .local_load_passes,
        3
    );
}

#[test]
fn an_atomic_takes_a_pass_for_each_lane_on_an_address() {
    let result = script(
        "b0:\n atomic.add.local.u32 [r0], 1\n exit",
        warps(1),
        |warp| {
            warp.block(0)
                .scatter(Space::Local, 4, |lane| lane % 4 * 4)
                .effect(None, |_| Served::default());
        },
    );
    assert_eq!(result.run(&[]).counters.local_atomic_passes, 8);
}

#[test]
fn waiting_for_another_warp_to_issue_is_not_a_full_queue() {
    let result = script("b0:\n store.local.u32 [r0], r1\n exit", warps(4), |warp| {
        _ = warp.block(0).access(Space::Local, 0, 4, 4)
    });
    assert_eq!(
        result
            .run(&["compute_unit.scheduler=round_robin"])
            .warp_cycles[LocalQueue],
        0
    );
}

#[test]
fn a_full_queue_holds_up_issue() {
    let kernel = format!("b0:\n{}exit", "store.local.u32 [r0], r1\n".repeat(4));
    let result = script(&kernel, warps(1), |warp| {
        warp.block(0);
        (0..4).for_each(|_| _ = warp.access(Space::Local, 0, 128, 4));
    })
    .run(&["compute_unit.memory_queue=1"]);
    // The stores enter the pipeline in 0, 32, 64 and 96, and issue in 0, 1, 32 and 64. The warp keeps
    // its place until the last has entered.
    assert_eq!(result.cycles, START + 96);
    assert_eq!(result.warp_cycles[LocalQueue], 30 + 31);
}
