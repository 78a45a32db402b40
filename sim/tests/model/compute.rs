//! Issue, dependences, units and control flow.

use cranelift_entity::EntityRef;
use warploom_isa::{InstId, NdRange, Space};
use warploom_sim::Reason::*;

use crate::script::*;

fn repeated(line: &str, times: usize) -> String {
    format!("b0:\n{}exit", format!("{line}\n").repeat(times))
}

const DEPENDENT: &str = "r0 = add.f32 r0, r0";
const INDEPENDENT: &str = "r1 = add.f32 r0, r0";

#[test]
fn independent_instructions_issue_one_a_cycle() {
    let result = script(&repeated(INDEPENDENT, 10), warps(1), straight).run(&[]);
    assert_eq!(result.cycles, START + 11);
    assert_eq!(result.warp_cycles[Issued], 11);
    assert_eq!(result.counters.lane_instructions, 11 * 32);
}

#[test]
fn a_dependent_instruction_waits_for_the_latency() {
    let result = script(&repeated(DEPENDENT, 10), warps(1), straight).run(&[]);
    // The adds issue in cycles 0, 4, … 36, and the exit in 37.
    assert_eq!(result.cycles, START + 38);
    assert_eq!(result.warp_cycles[Dependency], 9 * 3);
}

#[test]
fn four_warps_hide_a_latency_of_four() {
    let result = script(&repeated(DEPENDENT, 10), warps(4), straight).run(&[]);
    assert_eq!(result.cycles, START + 4 * 11);
}

#[test]
fn sub_cores_issue_side_by_side() {
    let run = |sub_cores| {
        script(&repeated(INDEPENDENT, 10), warps(4), straight)
            .run(&[sub_cores])
            .cycles
    };
    assert_eq!(run("compute_unit.sub_cores=2"), START + 22);
    assert_eq!(run("compute_unit.sub_cores=4"), START + 11);
}

#[test]
fn a_narrow_unit_takes_a_warp_in_several_cycles() {
    let result =
        script(&repeated(INDEPENDENT, 10), warps(1), straight).run(&["units.fp32.lanes=4"]);
    assert_eq!(result.cycles, START + 9 * 8 + 2);
    assert_eq!(result.warp_cycles[UnitBusy], 9 * 7);
}

#[test]
fn the_scheduler_decides_who_waits() {
    let waits = |policy| {
        script(&repeated(INDEPENDENT, 9), warps(4), straight)
            .run(&[policy, "compute_unit.fetch_group=2"])
            .warp_cycles[NotSelected]
    };
    // Forty cycles of issue in all; the warps end after these many, and issued in ten of them.
    assert_eq!(
        waits("compute_unit.scheduler=greedy_then_oldest"),
        10 + 20 + 30 + 40 - 40
    );
    assert_eq!(
        waits("compute_unit.scheduler=round_robin"),
        37 + 38 + 39 + 40 - 40
    );
    assert_eq!(
        waits("compute_unit.scheduler=two_level"),
        19 + 20 + 39 + 40 - 40
    );
}

#[test]
fn oldest_group_takes_turns_within_one_work_group_after_the_other() {
    let result = script(
        &repeated(INDEPENDENT, 9),
        NdRange::linear(128, 64),
        straight,
    )
    .run(&["compute_unit.scheduler=oldest_group", "dispatch.interval=0"]);
    assert_eq!(result.warp_cycles[NotSelected], 19 + 20 + 39 + 40 - 40);
}

#[test]
fn youngest_group_takes_turns_within_the_last_work_group_first() {
    let longer_if_older = |warp: &mut Warp| _ = warp.span(5 * warp.group as usize, 10);
    let (kernel, range) = (repeated(INDEPENDENT, 9), NdRange::linear(128, 64));
    let result = script(&kernel, range, longer_if_older).run(&[
        "compute_unit.scheduler=youngest_group",
        "compute_unit.jump_latency=1",
        "dispatch.interval=0",
    ]);
    // The younger warps end in cycles 9 and 10, having issued 5 each, and the older in 29 and 30.
    assert_eq!(result.warp_cycles[NotSelected], 9 + 10 + 29 + 30 - 30);
}

#[test]
fn youngest_first_finishes_the_last_warp_first() {
    let longer_if_older = |warp: &mut Warp| _ = warp.span(5 * warp.number as usize, 10);
    let waits = |policy| {
        script(&repeated(INDEPENDENT, 9), warps(2), longer_if_older)
            .run(&[policy, "compute_unit.jump_latency=1"])
            .warp_cycles[NotSelected]
    };
    assert_eq!(waits("compute_unit.scheduler=greedy_then_oldest"), 10);
    assert_eq!(waits("compute_unit.scheduler=youngest_first"), 5);
}

#[test]
fn a_built_in_costs_what_the_description_says() {
    let kernel = "b0:\n r0 = exp.f32 r0\n r0 = add.f32 r0, r0\n exit";
    let result = script(kernel, warps(1), straight)
        .run(&["instructions.f32.exp=5 fp32, 1 special, 40 cycles"]);
    assert_eq!(result.cycles, START + 40 + 2);
    assert_eq!(
        (
            result.counters.warp_instructions,
            result.counters.xu_instructions
        ),
        (8, 1)
    );
    assert_eq!(
        result.instructions[InstId::new(0)].cycles[Dependency],
        40 - 6
    );
}

#[test]
fn a_result_is_awaited_in_a_later_block_and_through_a_free_copy() {
    let kernel = "b0:\n r0 = load.local.f32 [0]\n r1 = neg.f32 r0\n jump b1\nb1:\n r2 = add.f32 r1, r1\n exit";
    let result = script(kernel, warps(1), |warp| {
        _ = warp.block(0).access(Space::Local, 0, 4, 4).block(1)
    })
    .run(&[]);
    assert_eq!(result.cycles, START + 20 + 2);
    assert_eq!(result.counters.warp_instructions, 3);
    assert_eq!(result.instructions[InstId::new(1)].counters.executions, 1);
}

const TWO_WAYS: &str = "b0:
    p0 = compare.lt.u32 r0, 16
    branch p0, b1, b2 reconverge b3
b1:
    r1 = add.f32 r0, r0
    r2 = add.f32 r0, r0
    jump b3
b2:
    r1 = mul.f32 r0, r0
    jump b3
b3:
    exit";

#[test]
fn a_two_way_branch_runs_both_sides() {
    let agreed = script(TWO_WAYS, warps(1), |warp| {
        _ = warp.block(0).block(1).block(3)
    })
    .run(&[]);
    // Compare in 0, branch in 4, adds in 5 and 6, jump in 7, exit in 12.
    assert_eq!(agreed.cycles, START + 13);

    let both = |warp: &mut Warp| {
        _ = warp
            .block(0)
            .on(0xffff)
            .block(1)
            .on(0xffff_0000)
            .block(2)
            .on(0xffff_ffff)
            .block(3)
    };
    let split = script(TWO_WAYS, warps(1), both).run(&[]);
    assert_eq!(split.counters.warp_instructions, 7);
    assert_eq!(split.counters.lane_instructions, 3 * 32 + 4 * 16);
    assert_eq!(split.instructions[InstId::new(5)].counters.active_lanes, 16);
    // As before, but with the multiply in 12 and the exit in 13.
    assert_eq!(split.cycles, START + 14);
}

#[test]
fn a_third_new_operand_takes_a_second_turn() {
    let cycles = |second: &str| {
        let kernel = format!("b0:\nr0 = mad.f32 r1, r2, r3\n{second}\nr8 = add.f32 r9, r9\nexit");
        script(&kernel, warps(1), straight)
            .run(&["units.register_reads=2"])
            .cycles
    };
    assert_eq!(cycles("r4 = mad.f32 r5, r6, r7"), START + 2 + 2 + 1 + 1);
    assert_eq!(cycles("r4 = mad.f32 r1, r6, r7"), START + 2 + 1 + 1 + 1);
}

#[test]
fn a_second_turn_at_the_registers_keeps_other_units_out() {
    let kernel = "b0:\nr0 = mad.u32 r1, r2, r3\nr4 = add.f32 r5, 1.0\nexit";
    let cycles = |reads| script(kernel, warps(1), straight).run(&[reads]).cycles;
    assert_eq!(
        cycles("units.register_reads=2"),
        cycles("units.register_reads=3") + 1
    );
}

#[test]
fn arithmetic_loses_cycles_to_the_words_that_accesses_move() {
    let kernel = "b0:\nstore.local.u32 [r0], r1\nr4 = add.f32 r5, 1.0\nexit";
    let held = |setting| {
        let script = script(kernel, warps(1), |warp| {
            warp.block(0).access(Space::Local, 0, 4, 4);
        });
        script.run(&[setting]).warp_cycles[UnitBusy]
    };
    // The address and the data.
    assert_eq!(
        [
            held("units.transfer_cycles=0"),
            held("units.transfer_cycles=1.5")
        ],
        [0, 3]
    );
}

#[test]
fn nothing_overlaps_a_serial_instruction() {
    let cycles = |cost: &str| {
        let kernel = format!("b0:\nr2 = exp.f32 r3\n{INDEPENDENT}\nexit");
        let setting = format!("instructions.f32.exp={cost}");
        script(&kernel, warps(1), straight).run(&[&setting]).cycles
    };
    assert_eq!(cycles("1 fp32, 40 cycles"), START + 3);
    assert_eq!(cycles("1 fp32, 40 cycles, serial"), START + 40 + 2);
}
